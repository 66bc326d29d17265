package xlsx

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"sync"
)

// A style is how a cell is shown: an index in the workbook's list of number formats.
type style int

// The styles that every workbook has. The first is the default, which no cell uses.
const (
	textStyle   style = 1 + iota // keeps a cell text even after someone edits it
	linesStyle                   // wraps, or Excel shows the lines as one
	headerStyle                  // the same two in bold
	headerLinesStyle
	boolStyle // LibreOffice would show 1 and 0 in a cell that has a style
	dateStyle
	timeStyle                                        // and the next, with milliseconds
	_                                                //
	timestampStyle                                   // and the next, with milliseconds
	_                                                //
	decimalStyle                                     // and the next, each with one more decimal
	scientificStyle = decimalStyle + maxDecimals + 1 // the same
)

const timestampFormat = "yyyy-mm-dd hh:mm:ss"

var fixedFormats = func() []string {
	formats := []string{"General", "@", "@", "@", "@", `"TRUE";"TRUE";"FALSE"`, "yyyy-mm-dd", "hh:mm:ss", "hh:mm:ss.000", timestampFormat, timestampFormat + ".000"}
	decimals := func(n int) string { return strings.TrimSuffix("0."+strings.Repeat("0", n), ".") }
	for n := range maxDecimals + 1 {
		formats = append(formats, decimals(n))
	}
	for n := range maxDigits {
		formats = append(formats, decimals(n)+"E+00")
	}
	return formats
}()

// maxFormats is the least number of formats that any edition of Excel holds.
const maxFormats = 200

// styles has the formats that an export adds to the fixed ones. It is safe for concurrent use.
type styles struct {
	mu    sync.Mutex
	zones []string
}

// withZone returns a style that is timestampStyle with a zone after the time. ok is false if there are too many.
func (s *styles) withZone(zone []byte) (_ style, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.zones, func(known string) bool { return known == string(zone) })
	if i < 0 {
		if i = len(s.zones); len(fixedFormats)+2*i+2 > maxFormats {
			return 0, false
		}
		s.zones = append(s.zones, string(zone))
	}
	return style(len(fixedFormats) + 2*i), true
}

// xml returns the styles part. With every cell at the top, a row reads across even if one of its cells has several lines.
func (s *styles) xml() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	formats := slices.Clone(fixedFormats)
	for _, zone := range s.zones {
		literal := `\` + strings.Join(strings.Split(zone, ""), `\`) // excelize misreads digits in quotes
		formats = append(formats, timestampFormat+literal, timestampFormat+".000"+literal)
	}
	const builtInText, firstCustom = 49, 164
	var codes, cells strings.Builder
	for i := textStyle; int(i) < len(formats); i++ {
		id, font := builtInText, 0
		if i >= boolStyle {
			id = firstCustom + int(i-boolStyle)
			fmt.Fprintf(&codes, `<numFmt numFmtId="%d" formatCode="%s"/>`, id, html.EscapeString(formats[i]))
		} else if i >= headerStyle {
			font = 1
		}
		fmt.Fprintf(&cells, `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyAlignment="1">`+
			`<alignment vertical="top" wrapText="%t"/></xf>`, id, font, i == linesStyle || i == headerLinesStyle)
	}
	const font, plain = `<sz val="11"/><name val="Calibri"/><family val="2"/></font>`, `<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>`
	return fmt.Sprintf(`<styleSheet xmlns="`+mainSchema+`"><numFmts count="%d">%s</numFmts><fonts count="2"><font>`+font+`<font><b/>`+font+`</fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders><cellStyleXfs count="1">`+plain+`</cellStyleXfs>`+
		`<cellXfs count="%d">`+plain+`%s</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		len(formats)-int(boolStyle), &codes, len(formats), &cells)
}
