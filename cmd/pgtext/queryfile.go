package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/pgtext/pgtext/internal/sqlscan"
)

const maxQueryFile = 16 << 20

// readQueryFile returns the statement in a file, or on stdin for "-".
func readQueryFile(name string) (string, error) {
	in := os.Stdin
	if name == "-" {
		name = "stdin"
	} else {
		var err error
		if in, err = os.Open(name); err != nil {
			return "", err
		}
		defer in.Close()
	}
	data, err := io.ReadAll(io.LimitReader(in, maxQueryFile+1))
	if err != nil {
		return "", err
	}
	query, err := decodeQuery(data)
	if err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	return query, nil
}

// decodeQuery reads a file as editors save it. Its errors follow the file's name.
func decodeQuery(data []byte) (string, error) {
	if len(data) > maxQueryFile {
		return "", errors.New("is larger than 16 MB, too large for a query")
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", errors.New("is in the UTF-32 encoding: save it as UTF-8")
	}
	if order, ok := utf16Order(data); ok {
		utf16 := unicode.UTF16(order, unicode.IgnoreBOM)
		decoded, err := utf16.NewDecoder().Bytes(data)
		// The decoder replaces what it cannot read, which shows on the way back.
		if again, _ := utf16.NewEncoder().Bytes(decoded); err != nil || !bytes.Equal(again, data) {
			return "", errors.New("looks like UTF-16, but is cut off or damaged: save it as UTF-8")
		}
		data = decoded
	}
	// Ctrl-Z is how DOS tools end a file.
	text := strings.TrimSuffix(strings.TrimLeft(string(data), "\ufeff"), "\x1a")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd") {
			return "", fmt.Errorf("is not in the UTF-8 or UTF-16 encoding (byte %#02x on line %d): save it as UTF-8", text[i], lineOf(text, i))
		}
	}
	return oneStatement(text)
}

// utf16Order knows UTF-16 by its byte-order mark, or else by the zero byte beside an ASCII first character.
func utf16Order(data []byte) (_ unicode.Endianness, ok bool) {
	if len(data) < 2 {
		return unicode.BigEndian, false
	}
	if start := string(data[:2]); start == "\xff\xfe" || data[0] != 0 && data[1] == 0 {
		return unicode.LittleEndian, true
	}
	return unicode.BigEndian, string(data[:2]) == "\xfe\xff" || data[0] == 0 && data[1] != 0
}

// oneStatement returns sql up to the end of its only statement. What comes before stays, so that an error's
// position is right. Refusing a second statement also keeps one from ending the read-only transaction.
func oneStatement(sql string) (string, error) {
	offset, end, closed := 0, 0, false
	for t := range sqlscan.Tokens(sql) {
		switch {
		case t.Kind == sqlscan.Blank:
		case t.Is(";"):
			closed = end > 0
		case t.Is(`\`):
			return "", fmt.Errorf("has a psql command on line %d: only SQL can be exported", lineOf(sql, offset))
		case closed:
			return "", fmt.Errorf("has several statements (another starts on line %d): an export takes one", lineOf(sql, offset))
		case end == 0 && t.Is("copy"):
			return "", errors.New("has a COPY statement: give the query alone, and the options as flags")
		default:
			end = offset + len(t.Text)
		}
		offset += len(t.Text)
	}
	switch {
	case end == 0:
		return "", errors.New("is empty: it has no SQL statement")
	case closed:
		return sql[:end], nil
	}
	return sql, nil // perhaps with a comment that is never closed, for the server to refuse
}

func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
