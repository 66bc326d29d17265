package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
	check(t, err)
	return encoded
}

func firstStatement(saved string) (string, error) {
	text, err := decodeQuery([]byte(saved))
	if err != nil {
		return "", err
	}
	statements, err := splitStatements("q.sql", text)
	if err != nil {
		return "", err
	}
	return statements[0].sql, statements[0].check()
}

func TestQueryFilesAsPeopleSaveThem(t *testing.T) {
	const query = "-- a note; and more\nSELECT 'é;\n😀\ufffd' /* ; */ AS \";\""
	windows := strings.ReplaceAll(query, "\n", "\r\n")
	for _, saved := range []string{
		query, query + ";", query + " ;; -- done\n\n", "\ufeff" + query, windows + ";\r\n\x1a",
		utf16(t, unicode.LittleEndian, "\ufeff"+windows), utf16(t, unicode.BigEndian, "\ufeff"+query),
		utf16(t, unicode.LittleEndian, query), utf16(t, unicode.BigEndian, query),
	} {
		got, err := firstStatement(saved)
		check(t, err)
		pgtest.Equal(t, saved, got, query)
	}
	for saved, want := range map[string]string{
		"":                              "is empty",
		"\ufeff-- nothing\n;":           "is empty",
		"SELECT 1,\n'caf\xe9'":          "UTF-16 encoding (see line 2)",
		"\xff\xfe\x00\x00S\x00\x00\x00": "UTF-8 or UTF-16 encoding",
		"\xff\xfeS\x00E":                "UTF-8 or UTF-16 encoding",
		"\xff\xfeS\x00\x00\xd8E\x00":    "UTF-8 or UTF-16 encoding",
		"\ufeffSELECT '\xe9'":           "UTF-8 or UTF-16 encoding",
		"\x1f\x8b\x08\x00":              "UTF-8 or UTF-16 encoding",
		"\\set a 1\nSELECT 1":           "psql command on line 1",
		"copy t to stdout":              "COPY statement",

		"SELECT 1" + strings.Repeat(" ", 16<<20-7): "larger than 16 MB",
	} {
		_, err := firstStatement(saved)
		pgtest.Fails(t, err, want)
	}
}
