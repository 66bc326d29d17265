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
func (s *Script) AddFile(name string) error {
	if name == "-" {
		return s.addFrom("stdin", os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.addFrom(name, file)
}

func (s *Script) addFrom(name string, r io.Reader) error {
	text, err := readText(name, r)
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
	text = strings.TrimSuffix(text, "\x1a") // DOS tools end a file with Ctrl-Z
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
