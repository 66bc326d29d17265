package jsontext_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestJSONRefusesCOPYOptions(t *testing.T) {
	for _, format := range []export.Format{export.JSON, export.JSONLines} {
		pgtest.Check(t, export.Options{Format: format, Header: true, NumbersAsStrings: true}.Validate())
		for i, opts := range []export.Options{
			{Delimiter: ','}, {Null: new("")}, {Quote: '"'}, {Escape: '"'}, {ForceQuote: []string{"a"}}, {ForceQuoteAll: true}, {DecimalComma: true},
		} {
			opts.Format = format
			if !errors.Is(opts.Validate(), export.ErrOptions) {
				t.Errorf("format %d accepts options %d", format, i)
			}
		}
	}
}

func TestJSONOfAnotherDriversRows(t *testing.T) {
	noon := time.Date(2021, 2, 3, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		typeName string
		values   []any
		want     string
	}{
		{"", []any{int64(1), 1.5, true, "1", []byte("a"), []byte{0}, noon, nil}, `1 1.5 true "1" "a" "\\x00" "2021-02-03T12:00:00+00:00" null`},
		{"TINYINT", []any{int64(1), []byte("1"), int64(2)}, `1 "1" 2`},
		{"INT4", []any{"12", "012", "many", true}, `12 "012" "many" "t"`},
		{"JSON", []any{"{\n}", "{", ""}, `{ } "{" ""`},
		{"_INT4", []any{"{1,NULL}", "{1"}, `[1,null] "{1"`},
		{"DATE", []any{noon, "03/02/2021"}, `"2021-02-03" "03/02/2021"`},
		{"TEXT", []any{int64(1)}, `"1"`},
	} {
		db, mock, err := sqlmock.New()
		pgtest.Check(t, err)
		mocked := sqlmock.NewRowsWithColumnDefinition(sqlmock.NewColumn("v").OfType(c.typeName, ""))
		for _, v := range c.values {
			mocked.AddRow(v)
		}
		mock.ExpectQuery("").WillReturnRows(mocked)
		rows, err := pgtest.Keep(t, db).QueryContext(t.Context(), "SELECT")
		pgtest.Check(t, err)
		var out strings.Builder
		_, err = export.Rows(&out, rows, export.Options{Format: export.JSONLines})
		pgtest.Check(t, err)
		got := strings.NewReplacer(`{"v":`, "", "}\n", " ").Replace(out.String())
		pgtest.Equal(t, "type "+c.typeName, got, c.want+" ")
	}
}

func TestEachPartIsAJSONArray(t *testing.T) {
	const rows, maxBytes = 300, 1000
	dir := t.TempDir()
	files := export.Files{Pattern: filepath.Join(dir, "{part}.json"), MaxBytes: maxBytes}
	// One row is written in pieces, and is too large to share a part.
	_, err := export.QueryFiles(t.Context(), files, pgtest.Open(t, "pgtext", pgtest.DSN(t)), export.Options{Format: export.JSON},
		"SELECT n, repeat('x', CASE n WHEN 100 THEN 300000 ELSE n % 17 END) AS s FROM generate_series(1, $1::int) n", rows)
	pgtest.Check(t, err)
	parts, err := os.ReadDir(dir)
	pgtest.Check(t, err)
	last := 0
	for _, part := range parts {
		text, err := os.ReadFile(filepath.Join(dir, part.Name()))
		pgtest.Check(t, err)
		var objects []struct{ N int }
		pgtest.Check(t, json.Unmarshal(text, &objects))
		if len(text) > maxBytes && len(objects) > 1 {
			t.Errorf("%s has %d bytes in %d rows", part.Name(), len(text), len(objects))
		}
		for _, object := range objects {
			last++
			pgtest.Equal(t, "the next row in "+part.Name(), object.N, last)
		}
	}
	pgtest.Equal(t, "rows in all parts", last, rows)
}

func TestEachJSONPartIsAWholeArray(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	for limit := int64(20); limit < 45; limit++ {
		dir := t.TempDir()
		files := export.Files{Pattern: dir + "/{part}.json", MaxBytes: limit}
		m, err := export.QueryFiles(t.Context(), files, db, export.Options{Format: export.JSON}, "SELECT generate_series(7, 12) AS n")
		pgtest.Check(t, err)
		var all []struct{ N int }
		for _, file := range m.Tables[0].Files {
			var rows []struct{ N int }
			text, err := os.ReadFile(filepath.Join(dir, file.Path))
			pgtest.Check(t, err)
			pgtest.Check(t, json.Unmarshal(text, &rows))
			pgtest.Equal(t, fmt.Sprint(file.Path, " is over ", limit), file.Bytes > limit, false)
			all = append(all, rows...)
		}
		pgtest.Equal(t, "rows", fmt.Sprint(all), "[{7} {8} {9} {10} {11} {12}]")
	}
}
