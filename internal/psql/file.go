package psql

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 16 << 20

// AddFile is Add for the text of a file, or of stdin if the name is "-".
func (s *Script) AddFile(name string) (err error) {
	file := os.Stdin
	if name == "-" {
		name = "stdin"
	} else {
		if file, err = os.Open(name); err != nil {
			return err
		}
		defer file.Close()
	}
	text, err := readText(name, file)
	if err != nil {
		return err
	}
	return s.Add(name, text)
}

// readText reads a file of SQL, which is UTF-8 unless a byte-order mark says UTF-16. The name is for messages.
func readText(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFile {
		return "", fmt.Errorf("%s is larger than 16 MB, too large for a query", name)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	isUTF8 := utf8.Valid(data) // if not, U+FFFD stands for bytes that could not be read
	if i := strings.IndexFunc(text, func(r rune) bool { return r == 0 || r == utf8.RuneError && !isUTF8 }); i >= 0 {
		return "", fmt.Errorf("%s is neither UTF-8 nor UTF-16 with a byte-order mark (see line %d): save it as UTF-8", name, lineOf(text, i))
	}
	return strings.ReplaceAll(strings.TrimSuffix(text, "\x1a"), "\r\n", "\n"), err // DOS tools end a file with Ctrl-Z
}

func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
