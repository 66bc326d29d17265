package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/format"
)

// maxCharacters is what a cell holds, in UTF-16.
const maxCharacters = 32767

var errTooLong = errors.New("the text is longer than the 32,767 characters that a cell holds: shorten it in the query, or use another format")

func tooLong(text []byte) bool {
	return len(text) > maxCharacters && (len(text) > 3*maxCharacters || len(utf16.Encode(bytes.Runes(text))) > maxCharacters)
}

// entities has the characters that XML spells otherwise. A reader would turn a bare CR into LF.
var entities = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '\r': "&#13;"}

// addText adds a text cell in the style s, or in the one after it if the text has several lines. It returns the width.
func (b *block) addText(text []byte, s style) (width int, err error) {
	if tooLong(text) {
		return 0, errTooLong
	}
	breaks := bytes.Count(text, []byte{'\n'})
	b.breaks = max(b.breaks, breaks)
	if breaks > 0 {
		s++
	}
	b.startCell(s, `" t="inlineStr"><is><t`)
	if breaks > 0 || len(bytes.TrimSpace(text)) < len(text) {
		b.xml = append(b.xml, ` xml:space="preserve"`...)
	}
	b.xml = append(b.xml, '>')
	b.xml, width = appendEscaped(b.xml, text)
	b.xml = append(b.xml, "</t></is></c>"...)
	return width, nil
}

// isPlain has the bytes that stand for themselves, and are one character wide.
var isPlain = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != '_' && entities[c] == ""
	}
	return plain
}()

// appendEscaped appends text as a workbook spells it, and returns the width of its widest line.
func appendEscaped(xml, text []byte) (_ []byte, width int) {
	lineWidth := 0
	for {
		plain := 0
		for plain < len(text) && isPlain[text[plain]] {
			plain++
		}
		xml = append(xml, text[:plain]...)
		lineWidth += plain
		text = text[plain:]
		if len(text) == 0 {
			return xml, max(width, lineWidth)
		}

		r, size := utf8.DecodeRune(text)
		switch {
		case entities[text[0]] != "":
			xml = append(xml, entities[text[0]]...)
		case needsEscape(r) || r == '_' && looksEscaped(text[1:]):
			xml = fmt.Appendf(xml, "_x%04X_", r)
		default:
			xml = append(xml, text[:size]...)
		}
		text = text[size:]
		if r == '\n' {
			width = max(width, lineWidth)
			lineWidth = 0
		} else {
			lineWidth += format.RuneWidth(r)
		}
	}
}

// needsEscape reports whether XML cannot hold r, which a workbook then spells as _x0001_.
func needsEscape(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}

// looksEscaped reports whether a reader could take an underscore before rest for the start of an escape.
// An escape has four digits, but LibreOffice takes fewer for a control character or an underscore, as in pos_x1_y.
func looksEscaped(rest []byte) bool {
	if len(rest) == 0 || rest[0] != 'x' {
		return false
	}
	digits := rest[1:min(5, len(rest))]
	digits = digits[:len(digits)-len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF"))]
	// An escaped character starts with an underscore too.
	if next, _ := utf8.DecodeRune(rest[1+len(digits):]); next != '_' && !needsEscape(next) {
		return false
	}
	code, err := strconv.ParseUint(string(digits), 16, 16)
	return err == nil && (len(digits) == 4 || code < ' ' || code == '_')
}
