package xlsx

import (
	"errors"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/pgtext/pgtext/internal/format/cells"
)

// maxTextBytes is the longest UTF-8 that could fit a cell, whose limit counts UTF-16 units.
const maxTextBytes = 3 * excelize.TotalCellChars

var errTooLong = errors.New("the text is longer than the 32,767 characters that a cell holds: shorten it in the query, or use another format")

// textFormat keeps a cell text even after someone edits it.
const textFormat = "@"

// textValue returns a text cell. It fails where excelize would cut the text without a word.
func textValue(raw []byte) (value, error) {
	text := protect(string(raw))
	v := value{content: text, style: style{numberFormat: textFormat}, size: len(text)}
	units, lineWidth := 0, 0
	for _, r := range text {
		units += utf16.RuneLen(r)
		if r == '\n' {
			v.breaks, lineWidth = v.breaks+1, 0
			v.style.wrap = true // or Excel shows the lines as one
			continue
		}
		lineWidth += cells.RuneWidth(r)
		v.width = max(v.width, lineWidth)
		if r < ' ' || isStandIn(r) || r <= '>' && strings.ContainsRune(`"&'<>`, r) {
			v.size += len("&amp;") - 1 // an escape is at most this much longer than its character
		}
	}
	if units > excelize.TotalCellChars {
		return value{}, errTooLong
	}
	return v, nil
}
