//go:build unix

package export_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// Some rows have line breaks, and one is so large that it is written in pieces.
const cutRows = `SELECT g::int8 AS id, (g / 7.0)::numeric(12,2) AS total,
	CASE g WHEN 2000 THEN repeat('large "row" ', 200000) ELSE repeat(E'a,\n', g % 40) END AS note FROM generate_series(1, 5000) g`

func TestQueryFiles(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		want := oracle.CSV(cutRows)
		for _, extension := range []string{".csv", ".csv.gz", ".csv.zst"} {
			dir := filepath.Join(t.TempDir(), "feed")
			files := export.Files{Pattern: dir + "/q-{part}" + extension, MaxBytes: 100000, Manifest: dir + "/m.json"}
			m, err := export.QueryFiles(t.Context(), files, db, export.Options{Header: true}, cutRows)
			pgtest.Check(t, err)
			table, got, bytes := m.Tables[0], "", 0
			for i, file := range table.Files {
				pgtest.Equal(t, "path", file.Path, fmt.Sprintf("q-%04d%s", i+1, extension))
				text := readFile(t, filepath.Join(dir, file.Path))
				pgtest.Equal(t, file.Path+" is over the limit", len(text) > 100000 && file.Rows > 1, false)
				rows, hasHeader := strings.CutPrefix(text, "id,total,note\n")
				pgtest.Equal(t, file.Path+" has the header", hasHeader, true)
				got, bytes = got+rows, bytes+len(text)
			}
			pgtest.Same(t, extension, got, want)
			columns, err := json.Marshal(table.Columns)
			pgtest.Check(t, err)
			pgtest.Equal(t, "the columns", string(columns),
				`[{"name":"id","type":"bigint"},{"name":"total","type":"numeric(12,2)"},{"name":"note","type":"text"}]`)
			pgtest.Equal(t, "the table", fmt.Sprintln(table.Name, table.Rows), "query 5000\n")
			pgtest.Equal(t, "stats", fmt.Sprint(m.Stats.Tag, m.Stats.Rows, m.Stats.Bytes), fmt.Sprint("SELECT 5000 5000 ", bytes))
			pgtest.Equal(t, "format", fmt.Sprint(m.Format, m.Options), `csvmap[delimiter:, escape:" header:true null: quote:"]`)
			pgtest.Equal(t, "the zone", m.Settings["TimeZone"], pgtest.Value[string](t, db, "SHOW TimeZone"))
			pgtest.Equal(t, "the start is recent", time.Since(m.StartedAt) < time.Hour, true)

			verified, _, err := load.Verify(t.Context(), files.Manifest)
			pgtest.Check(t, err)
			pgtest.Equal(t, "files verified", verified, len(table.Files))
			stored := export.Manifest{Stats: m.Stats}
			pgtest.Check(t, json.Unmarshal([]byte(readFile(t, files.Manifest)), &stored))
			if !reflect.DeepEqual(stored, m) {
				t.Errorf("stored %+v, returned %+v", stored, m)
			}
		}
	})
}

// failsLate fails once it has given more rows than any buffer holds.
const failsLate = "SELECT md5(g::text), 1 / (60000 - g) FROM generate_series(1, 60000) g"

func TestFailedQueryFilesKeepTheLastRun(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.Conn(t, pgtest.Open(t, "pgtext", pgtest.DSN(t))), t.TempDir()
	pgtest.Exec(t, db, "CREATE TEMPORARY SEQUENCE runs") // which a read-only transaction may advance
	files := export.Files{Pattern: dir + "/q-{part}.csv", MaxRows: 50000, Manifest: dir + "/m.json"}
	run := func(files export.Files, opts export.Options, query string) error {
		_, err := export.QueryFiles(t.Context(), files, db, opts, query)
		return err
	}
	pgtest.Check(t, run(files, export.Options{Header: true}, "SELECT 1 AS old WHERE false"))

	const counted = "SELECT nextval('runs')"
	pgtest.Fails(t, run(files, export.Options{}, failsLate), "division by zero")
	pgtest.Wraps(t, "no rows", run(files, export.Options{FailIfEmpty: true}, "SELECT 1 WHERE false"), export.ErrEmpty)
	pgtest.Wraps(t, "parts of a table", run(files, export.Options{Format: export.Aligned}, counted), export.ErrOptions)
	pgtest.Wraps(t, "Validate", files.Validate(export.Options{Format: export.Aligned}), export.ErrOptions)
	pgtest.Wraps(t, "{table}", run(export.Files{Pattern: dir + "/{table}.csv"}, export.Options{}, counted), export.ErrOptions)
	pgtest.Fails(t, run(export.Files{Pattern: files.Manifest + "/x.csv"}, export.Options{}, counted), "not a directory")
	pgtest.Equal(t, "the folder", listDir(t, dir), "m.json q-0001.csv")
	pgtest.Equal(t, "the old file", readFile(t, dir+"/q-0001.csv"), "old\n")

	pgtest.Check(t, run(export.Files{Pattern: dir + "/a.txt"}, export.Options{Format: export.Aligned}, counted))
	pgtest.Equal(t, "the first query that ran", readFile(t, dir+"/a.txt"), " nextval \n---------\n       1\n(1 row)\n\n")
}
