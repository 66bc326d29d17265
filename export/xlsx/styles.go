package xlsx

import (
	"fmt"
	"html"
	"strings"
)

// A style is how a cell is shown: an index in the workbook's list of number formats.
type style int

// The styles. The first is the default, which no cell uses.
const (
	textStyle   style = 1 + iota // keeps a cell text even after someone edits it
	linesStyle                   // wraps, or Excel shows the lines as one
	headerStyle                  // the same two in bold
	headerLinesStyle
	boolStyle // LibreOffice would show 1 and 0 in a cell that has a style
	dateStyle
	timeStyle
	timeMillisStyle
	timestampStyle
	timestampMillisStyle
	decimalStyle // without decimals; each style after it has one more

	scientificStyle = decimalStyle + maxDecimals + 1 // likewise
	endOfStyles     = scientificStyle + maxDigits
)

const timestampFormat = "yyyy-mm-dd hh:mm:ss"

// numberFormat returns the format of a style from boolStyle on.
func (s style) numberFormat() string {
	withDecimals := func(n style) string { return strings.TrimSuffix("0."+strings.Repeat("0", int(n)), ".") }
	switch {
	case s >= scientificStyle:
		return withDecimals(s-scientificStyle) + "E+00"
	case s >= decimalStyle:
		return withDecimals(s - decimalStyle)
	}
	return map[style]string{
		boolStyle:            `"TRUE";"TRUE";"FALSE"`,
		dateStyle:            "yyyy-mm-dd",
		timeStyle:            "hh:mm:ss",
		timeMillisStyle:      "hh:mm:ss.000",
		timestampStyle:       timestampFormat,
		timestampMillisStyle: timestampFormat + ".000",
	}[s]
}

const (
	fontXML       = `<sz val="11"/><name val="Calibri"/><family val="2"/></font>`
	plainStyleXML = `<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>`

	// With every cell at the top, a row reads across even if one of its cells has several lines.
	styleXML = `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyAlignment="1">` +
		`<alignment vertical="top"%s/></xf>`

	styleSheetXML = `<styleSheet xmlns="` + mainSchema + `"><numFmts count="%d">%s</numFmts>` +
		`<fonts count="2"><font>` + fontXML + `<font><b/>` + fontXML + `</fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1">` + plainStyleXML + `</cellStyleXfs><cellXfs count="%d">` + plainStyleXML + `%s</cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
)

// styleSheet returns the part that lists the styles.
func styleSheet() string {
	const (
		textFormatID, firstCustomFormatID = 49, 164
		plainFont, boldFont               = 0, 1
	)
	var formats, styles strings.Builder
	for s := textStyle; s < endOfStyles; s++ {
		formatID := textFormatID
		if s >= boolStyle {
			formatID = firstCustomFormatID + int(s-boolStyle)
			fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, formatID, html.EscapeString(s.numberFormat()))
		}
		font := plainFont
		if s == headerStyle || s == headerLinesStyle {
			font = boldFont
		}
		wrap := ""
		if s == linesStyle || s == headerLinesStyle {
			wrap = ` wrapText="1"`
		}
		fmt.Fprintf(&styles, styleXML, formatID, font, wrap)
	}
	return fmt.Sprintf(styleSheetXML, endOfStyles-boolStyle, &formats, endOfStyles, &styles)
}
