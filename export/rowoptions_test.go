package export_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func skipOdd(row *export.Row) error {
	var n int
	if err := row.Scan(0, &n); err != nil || n%2 == 0 {
		return err
	}
	return export.SkipRow
}

func TestLimitSaysWhetherThereWereMoreRows(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		for _, c := range []struct {
			opts export.Options
			want string
		}{
			{export.Options{Limit: 4}, "1 2 3 4 true"},
			{export.Options{Limit: 5}, "1 2 3 4 5 false SELECT 5"},
			{export.Options{Limit: math.MaxInt64}, "1 2 3 4 5 false SELECT 5"},
			{export.Options{Limit: 1, Edit: skipOdd}, "2 true"},
			{export.Options{Limit: 2, Edit: skipOdd}, "2 4 false SELECT 5"}, // the row after those would be skipped
		} {
			var out strings.Builder
			stats, err := export.Query(ctx, &out, db, c.opts, "SELECT generate_series(1, $1::int)", 5)
			check(t, err)
			fmt.Fprint(&out, stats.Truncated)
			if !stats.Truncated {
				fmt.Fprint(&out, " ", stats.Tag)
			}
			pgtest.Equal(t, fmt.Sprint("limit ", c.opts.Limit), strings.Join(strings.Fields(out.String()), " "), c.want)
		}
	})
}

func TestLimitStopsAnEndlessQueryAndKeepsTheTx(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		defer tx.Rollback()
		for _, opts := range []export.Options{{Limit: 100}, {Limit: 100, Edit: skipOdd}} {
			stats, err := export.Query(ctx, io.Discard, tx, opts, pgtest.Endless)
			check(t, err)
			result, err := export.Each(ctx, tx, opts, doNothing, pgtest.Endless)
			check(t, err)
			pgtest.Equal(t, "the stats", fmt.Sprint(stats.Rows, stats.Truncated, result.Rows, result.Truncated), "100 true 100 true")
			pgtest.Equal(t, "the tags of statements that were stopped", stats.Tag.String()+result.Tag.String(), "")
		}
		check(t, tx.Commit())
	})
}

func TestRowOptionsInAFeed(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(`CREATE TABLE large AS SELECT n, repeat('x', 200) AS filler FROM generate_series(1, 30000) n;
			CREATE TABLE small (n int NOT NULL, at timestamptz); INSERT INTO small VALUES (1, NULL), (2, '2024-07-01 12:00Z');
			CREATE TABLE tiny AS SELECT 4 AS n`)
		dir := t.TempDir()
		opts := export.Options{
			Header: true, Limit: 6000, Edit: skipOdd,
			Headers:  map[string]string{"at": "Zeit"},
			Settings: map[string]string{"TimeZone": "Europe/Berlin"},
		}
		specs := []export.TableSpec{{Name: "large", Jobs: 2}, {Name: "small"}, {Name: "tiny"}}
		m, err := export.Tables(ctx, export.Files{Pattern: filepath.Join(dir, "{table}.csv")}, db, opts, specs...)
		check(t, err)
		pgtest.Equal(t, "the stats", fmt.Sprint(m.Stats.Rows, m.Stats.Truncated), "6002 true")
		for _, table := range m.Tables {
			_, name, _ := strings.Cut(table.Name, ".")
			text := readFile(t, filepath.Join(dir, table.Files[0].Path))
			pgtest.Equal(t, "lines of "+name, int64(strings.Count(text, "\n")), 1+table.Rows)
			pgtest.Equal(t, "what the manifest says of "+name, fmt.Sprint(table.Edited, table.Filtered, table.Truncated), fmt.Sprint(true, true, name == "large"))
			if name == "small" {
				pgtest.Equal(t, name, text, "n,Zeit\n2,2024-07-01 14:00:00+02\n")
				pgtest.Equal(t, "its column", table.Columns[1], export.ManifestColumn{Name: "at", Header: "Zeit", Type: "timestamp with time zone"})
			}
		}

		names := []string{filepath.Join(dir, "a.csv"), filepath.Join(dir, "b.csv"), filepath.Join(dir, "c.csv")}
		stats, err := export.TableFiles(ctx, names, db, export.Options{Header: true, Limit: 10}, export.TableSpec{Name: "large", Jobs: 1})
		check(t, err)
		all := readFile(t, names[0]) + readFile(t, names[1]) + readFile(t, names[2])
		pgtest.Equal(t, "headers and lines", fmt.Sprint(strings.Count(all, "filler"), strings.Count(all, "\n"), stats.Truncated), "3 13 true")
	})
}

func TestHeadersRenameOnlyTheOutput(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		long := strings.Repeat("Заголовок", 10)
		headers := map[string]string{"a": "b", "b": "a", "c": "=" + long}
		for format, want := range map[export.Format]string{
			export.Spreadsheet: "\ufeffb,a,'=" + long + "\r\n\"1\",2,3\r\n",
			export.JSONLines:   `{"b":1,"a":2,"=` + long + `":3}` + "\n",
		} {
			opts := export.Options{Format: format, Header: true, Headers: headers}
			if format == export.Spreadsheet {
				opts.ForceQuote = []string{"a"}
			}
			got, err := query(db, opts, "SELECT 1 AS a, 2 AS b, 3 AS c")
			check(t, err)
			pgtest.Equal(t, format.String(), got, want)
		}
	})
}

func TestRowOptionsThatCannotWorkAreRefused(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		querying := func(opts export.Options) error {
			out, err := query(db, opts, "SELECT 1 AS a, 2 AS b")
			pgtest.Equal(t, "the output", out, "")
			return err
		}
		each := func(opts export.Options) error {
			_, err := export.Each(ctx, db, opts, doNothing, "SELECT 1 AS a")
			return err
		}
		values := func(opts export.Options, columnType string) error {
			_, err := export.Values(io.Discard, opts, []export.Column{{Name: "a", Type: columnType}}, rowsOf())
			return err
		}
		_, disagreeing := export.Table(ctx, io.Discard, db, export.Options{Settings: map[string]string{"timezone": "UTC"}},
			export.TableSpec{Name: "t", Settings: map[string]string{"TimeZone": "Asia/Tokyo"}})

		for what, err := range map[string]error{
			"a negative limit":          querying(export.Options{Limit: -1}),
			"a header for no column":    querying(export.Options{Header: true, Headers: map[string]string{"A": "x"}}),
			"headers that are not used": querying(export.Options{Headers: map[string]string{"a": "x"}}),
			"a header that is no text":  querying(export.Options{Header: true, Headers: map[string]string{"a": "\xff"}}),
			"one key twice":             querying(export.Options{Format: export.JSON, Headers: map[string]string{"a": "b"}}),
			"one Parquet name twice":    querying(export.Options{Format: parquet.Format, Headers: map[string]string{"a": "b"}}),
			"a Location for a query":    querying(export.Options{Location: time.UTC}),
			"a Location for Each":       each(export.Options{Location: time.UTC}),
			"a format for Each":         each(export.Options{Format: export.JSON}),
			"a NULL marker for Each":    each(export.Options{Null: new("")}),
			"settings without a server": values(export.Options{Settings: map[string]string{"TimeZone": "UTC"}}, "int"),
			"no type":                   values(export.Options{}, ""),
			"an impossible precision":   values(export.Options{}, "numeric(0,2)"),
			"settings that disagree":    disagreeing,
		} {
			if !errors.Is(err, export.ErrOptions) {
				t.Errorf("%s: got %v, want ErrOptions", what, err)
			}
		}
	})
}
