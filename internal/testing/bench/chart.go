//go:build unix

package main

import "fmt"

// drawChart draws each contender's speed as a multiple of that of the server's COPY.
func drawChart(heats []*heat) []byte {
	const left, unit, bar, top = 190, 88, 18, 44
	height := top + len(heats)*(5*bar+14)
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 %[1]d" width="680" height="%[1]d" `+
		`font-family="sans-serif" font-size="12">
<rect width="680" height="%[1]d" fill="white"/>
<text x="10" y="22" font-size="14" font-weight="bold">Export speed, as a multiple of the server's COPY (longer is faster)</text>
`, height)
	y := top
	for _, h := range heats {
		svg = fmt.Appendf(svg, "<text x=\"10\" y=\"%d\" font-weight=\"bold\">%s</text>\n", y+12, h.table)
		y += bar
		for _, row := range []struct {
			label, color string
			*contender
		}{
			{"COPY", "#808080", h.best()}, {h.pq.name, "#a9c8e8", h.pq}, {h.one.name, "#5b9bd5", h.one}, {h.two.name, "#1f5c99", h.two},
		} {
			speed := median(over(h.best(), row.contender))
			svg = fmt.Appendf(svg, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`+
				"<text x=\"%.0f\" y=\"%d\">%.2f</text>\n",
				left-8, y+12, row.label, left, y, speed*unit, bar-3, row.color, left+speed*unit+6, y+12, speed)
			y += bar
		}
		y += 14
	}
	return append(svg, "</svg>\n"...)
}
