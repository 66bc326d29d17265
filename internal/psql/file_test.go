package psql

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
	pgtest.Check(t, err)
	return encoded
}

func firstStatement(saved string) (string, error) {
	text, err := readText("q.sql", strings.NewReader(saved))
	if err != nil {
		return "", err
	}
	script, err := plan(text, false)
	if err != nil {
		return "", err
	}
	return script.Query.SQL, nil
}

func TestQueryFilesAsPeopleSaveThem(t *testing.T) {
	const query = "-- a note; and more\nSELECT 'é;\n😀' /* ; */ AS \";\""
	windows := strings.ReplaceAll(query, "\n", "\r\n")
	for _, saved := range []string{
		query, query + ";", query + " ;; -- done\n\n", "\ufeff" + query, windows + ";\r\n\x1a",
		utf16(t, unicode.LittleEndian, "\ufeff"+windows), utf16(t, unicode.BigEndian, "\ufeff"+query),
	} {
		got, err := firstStatement(saved)
		pgtest.Check(t, err)
		pgtest.Equal(t, saved, got, query)
	}
	got, err := firstStatement("SELECT '\ufffd'")
	pgtest.Check(t, err)
	pgtest.Equal(t, "a replacement character of the file's own", got, "SELECT '\ufffd'")

	for saved, want := range map[string]string{
		utf16(t, unicode.LittleEndian, query): "save it as UTF-8",
		utf16(t, unicode.BigEndian, query):    "save it as UTF-8",
		"":                                    "is empty",
		"\ufeff-- nothing\n;":                 "is empty",
		"SELECT 1,\n'caf\xe9'":                "(see line 2): save it as UTF-8",
		"\xff\xfe\x00\x00S\x00\x00\x00":       "save it as UTF-8",
		"\xff\xfeS\x00E":                      "save it as UTF-8",
		"\xff\xfeS\x00\x00\xd8E\x00":          "save it as UTF-8",
		"\ufeffSELECT '\xe9'":                 "save it as UTF-8",
		"\x1f\x8b\x08\x00":                    "save it as UTF-8",
		"copy t to stdout":                    "COPY statement",

		"SELECT 1" + strings.Repeat(" ", 16<<20-7): "larger than 16 MB",
	} {
		_, err := firstStatement(saved)
		pgtest.Fails(t, err, want)
	}
}
