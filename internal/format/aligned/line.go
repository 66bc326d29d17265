package aligned

import (
	"bufio"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/format"
)

const tabStop = 8

var (
	spaces = strings.Repeat(" ", 256)
	dashes = strings.Repeat("-", 256)
)

// escapes has what psql shows for each control character, and "" for the other characters below U+00A0.
var escapes = func() (table [0xa0]string) {
	const hex = "0123456789ABCDEF"
	for c := range table {
		digits := string([]byte{hex[c>>4], hex[c&15]})
		switch {
		case c == '\r':
			table[c] = `\r`
		case c < ' ' || c == 0x7f:
			table[c] = `\x` + digits
		case c > 0x7f:
			table[c] = `\u00` + digits
		}
	}
	return table
}()

// substitute returns the ASCII that psql shows in place of r. at is the width of the line before r.
// It follows pg_wcsformat. ok is false for a character that is shown as it is.
func substitute(r rune, at int) (shown string, ok bool) {
	switch {
	case r == '\t':
		return spaces[:tabStop-at%tabStop], true
	case int(r) < len(escapes):
		return escapes[r], escapes[r] != ""
	}
	// psql takes the last two code points of each plane but the first for invalid, and drops them.
	return "", r > 0xffff && r&0xfffe == 0xfffe
}

// showLine returns the width of one line of a cell as psql shows it. If w is not nil, it also writes the line.
func showLine(w *bufio.Writer, line []byte) (width int) {
	written := 0
	for i := 0; i < len(line); {
		if c := line[i]; ' ' <= c && c <= '~' {
			i++
			width++
			continue
		}
		r, size := utf8.DecodeRune(line[i:])
		if shown, ok := substitute(r, width); ok {
			if w != nil {
				_, _ = w.Write(line[written:i]) // w keeps its error for Flush
				_, _ = w.WriteString(shown)
			}
			width += len(shown)
			written = i + size
		} else {
			width += format.RuneWidth(r)
		}
		i += size
	}
	if w != nil {
		_, _ = w.Write(line[written:])
	}
	return width
}
