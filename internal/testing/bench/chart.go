//go:build unix

package main

import "fmt"

// drawChart draws each contender's speed as a multiple of that of the server's COPY.
func drawChart(best *contender, peers, ours []*contender) []byte {
	const left, unit, bar = 230, 90, 22
	var bars []byte
	y := 40
	draw := func(prefix, color string, contenders []*contender) {
		for _, c := range contenders {
			speed := median(over(best, c))
			bars = fmt.Appendf(bars, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="%d" fill="%s"/>`+
				"<text x=\"%.0f\" y=\"%d\">%.2f</text>\n",
				left-8, y+13, prefix+c.name, left, y, speed*unit, bar-4, color, left+speed*unit+6, y+13, speed)
			y += bar
		}
	}
	draw("", "#909090", peers)
	draw("pgtext: ", "#1f5c99", ours)
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 680 %[1]d" width="680" height="%[1]d" `+
		`font-family="sans-serif" font-size="12">
<rect width="680" height="%[1]d" fill="white"/>
<text x="10" y="22" font-size="14" font-weight="bold">A million rows of times and numbers as CSV: speed as a multiple of COPY's</text>
%[2]s</svg>
`, y+10, bars)
}
