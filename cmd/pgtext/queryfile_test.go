package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pgtext/pgtext/internal/pgtest"
)

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
	check(t, err)
	return encoded
}

func TestQueryFilesAsPeopleSaveThem(t *testing.T) {
	const query = "-- a note; and more\nSELECT 'é;\n😀' /* ; */ AS \";\""
	windows := strings.ReplaceAll(query, "\n", "\r\n")
	for _, saved := range []string{
		query, query + ";", query + " ;; -- done\n\n", "\ufeff" + query, windows + ";\r\n\x1a",
		utf16(t, unicode.LittleEndian, "\ufeff"+windows), utf16(t, unicode.BigEndian, "\ufeff"+query),
		utf16(t, unicode.LittleEndian, query), utf16(t, unicode.BigEndian, query),
	} {
		got, err := decodeQuery([]byte(saved))
		check(t, err)
		pgtest.Equal(t, saved, got, query)
	}
	for saved, want := range map[string]string{
		"":                              "is empty",
		"\ufeff-- nothing\n;":           "is empty",
		"SELECT 1;\n\nSELECT 2":         "several statements (another starts on line 3)",
		"SELECT 1,\n'caf\xe9'":          "byte 0xe9 on line 2",
		"\xff\xfe\x00\x00S\x00\x00\x00": "UTF-32",
		"\xff\xfeS\x00E":                "cut off or damaged",
		"\x1f\x8b\x08\x00":              "not in the UTF-8 or UTF-16 encoding",
		"\\set a 1\nSELECT 1":           "psql command on line 1",
		"copy t to stdout":              "COPY statement",
		"SELECT 1" + strings.Repeat(" ", 16<<20-7): "larger than 16 MB",
	} {
		_, err := decodeQuery([]byte(saved))
		pgtest.Fails(t, err, want)
	}
}
