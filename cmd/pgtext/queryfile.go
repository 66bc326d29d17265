package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxQueryFile = 16 << 20

// readQueryFile returns the text of a file, or of stdin for "-", and a name for it in messages.
func readQueryFile(path string) (name, text string, err error) {
	name, in := "stdin", os.Stdin
	if path != "-" {
		if in, err = os.Open(path); err != nil {
			return "", "", err
		}
		defer in.Close()
		name = path
	}
	data, err := io.ReadAll(io.LimitReader(in, maxQueryFile+1))
	if err != nil {
		return "", "", err
	}
	if text, err = decodeQuery(data); err != nil {
		return "", "", fmt.Errorf("%s %w", name, err)
	}
	return name, text, nil
}

// decodeQuery reads a file as editors save it. Its errors follow the file's name.
func decodeQuery(data []byte) (string, error) {
	if len(data) > maxQueryFile {
		return "", errors.New("is larger than 16 MB, too large for a query")
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(withoutMark(data)), data)
	if err != nil {
		return "", fmt.Errorf("cannot be decoded: %w", err)
	}
	// Ctrl-Z is how DOS tools end a file.
	text := strings.TrimSuffix(strings.TrimLeft(string(decoded), "\ufeff"), "\x1a")
	text = strings.ReplaceAll(text, "\r\n", "\n")

	// The UTF-16 decoder puts U+FFFD for what it cannot read, so that character passes only if the file has it.
	hasFFFD := slices.ContainsFunc([]string{"\ufffd", "\xfd\xff", "\xff\xfd"}, func(s string) bool { return bytes.Contains(data, []byte(s)) })
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && (!hasFFFD || !strings.HasPrefix(text[i:], "\ufffd")) {
			return "", fmt.Errorf("is not text in the UTF-8 or UTF-16 encoding (see line %d): save it as UTF-8", lineOf(text, i))
		}
	}
	return text, nil
}

// withoutMark returns the decoder for a file that has no byte-order mark. SQL starts with an ASCII character, so
// in UTF-16 one of the first two bytes is zero.
func withoutMark(data []byte) transform.Transformer {
	switch bytes.IndexByte(data[:min(2, len(data))], 0) {
	case 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case 1:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}
