package xlsx

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// XML cannot hold most control characters, so a workbook spells them as _x0001_, and escapes the first underscore of
// text that only looks so. excelize cannot be made to write either: it turns a control character into U+FFFD, and
// misses the second of two lookalikes that share an underscore.
//
// So protect puts stand-ins in the text that excelize gets, and a restorer turns them into escapes in the XML that
// excelize has made. The stand-ins are the 32 noncharacters that Unicode sets aside for a program's own use.
const (
	// firstStandIn+c stands for the control character c.
	firstStandIn = '\ufdd0'
	lastStandIn  = '\ufdef'
	// XML can hold a tab and a newline, which leaves their stand-ins free.
	underscoreStandIn = firstStandIn + '\t' // for an underscore that must be escaped
	escapeStandIn     = firstStandIn + '\n' // for the underscores of an escape that protect has spelled out
)

func isStandIn(r rune) bool { return firstStandIn <= r && r <= lastStandIn }

func needsEscape(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || isStandIn(r) || r == 0xfffe || r == 0xffff
}

// protect returns text with stand-ins. It is no longer in UTF-16 unless the text has noncharacters itself.
func protect(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r == '_' || needsEscape(r) }) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for i, r := range text {
		switch {
		case r == '_' && looksEscaped(text[i+1:]):
			b.WriteRune(underscoreStandIn)
		case !needsEscape(r):
			b.WriteRune(r)
		case r < ' ':
			b.WriteRune(firstStandIn + r)
		default:
			fmt.Fprintf(&b, "%cx%04X%[1]c", escapeStandIn, r)
		}
	}
	return b.String()
}

// looksEscaped reports whether a reader could take an underscore before rest for the start of an escape.
// An escape has four digits, but LibreOffice takes fewer for a control character or an underscore, as in pos_x1_y.
func looksEscaped(rest string) bool {
	rest, ok := strings.CutPrefix(rest, "x")
	if !ok {
		return false
	}
	digits := rest[:min(4, len(rest))]
	digits = digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789abcdefABCDEF"))]
	// An escaped character starts with an underscore too.
	if next, _ := utf8.DecodeRuneInString(rest[len(digits):]); next != '_' && !needsEscape(next) {
		return false
	}
	code, err := strconv.ParseUint(digits, 16, 16)
	return err == nil && (len(digits) == 4 || code < ' ' || code == '_')
}

var standInEscapes = func() *strings.Replacer {
	pairs := []string{string(underscoreStandIn), "_x005F_", string(escapeStandIn), "_"} // the first match counts
	for r := firstStandIn; r <= lastStandIn; r++ {
		pairs = append(pairs, string(r), fmt.Sprintf("_x%04X_", r-firstStandIn))
	}
	return strings.NewReplacer(pairs...)
}()

// standInPrefix is the UTF-8 that all stand-ins start with.
var standInPrefix = []byte(string(firstStandIn))[:2]

// A restorer passes XML on with escapes in place of stand-ins. XML ends in ASCII, so it needs no flush.
type restorer struct {
	w       io.Writer
	pending []byte // the characters that ended the last Write and are not ASCII, of which one may be cut short
}

func (r *restorer) Write(p []byte) (n int, err error) {
	r.pending = append(r.pending, p...)
	end := len(r.pending)
	for end > 0 && r.pending[end-1] >= utf8.RuneSelf {
		end--
	}
	if whole := r.pending[:end]; bytes.Contains(whole, standInPrefix) {
		_, err = standInEscapes.WriteString(r.w, string(whole))
	} else {
		_, err = r.w.Write(whole)
	}
	if err != nil {
		return 0, err
	}
	r.pending = append(r.pending[:0], r.pending[end:]...)
	return len(p), nil
}
