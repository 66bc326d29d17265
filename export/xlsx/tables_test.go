package xlsx_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

// report writes one workbook with a manifest, which it verifies.
func report(t *testing.T, db *sql.DB, opts export.Options, specs ...export.TableSpec) ([]xlsxtest.Sheet, export.Manifest) {
	t.Helper()
	dir := t.TempDir()
	files := export.Files{Pattern: filepath.Join(dir, "report.xlsx"), Manifest: filepath.Join(dir, "manifest.json")}
	m, err := export.Tables(t.Context(), files, db, opts, specs...)
	pgtest.Check(t, err)
	file, err := os.ReadFile(files.Pattern)
	pgtest.Check(t, err)
	count, size, err := load.Verify(t.Context(), files.Manifest)
	pgtest.Check(t, err)
	pgtest.Equal(t, "the files and bytes verified, and the bytes counted", fmt.Sprint(count, size, m.Stats.Bytes), fmt.Sprint(1, len(file), len(file)))
	return xlsxtest.Read(t, file), m
}

func TestTablesBecomeSheetsInTheOrderGiven(t *testing.T) {
	t.Parallel()
	forEachDriver(t, func(t *testing.T, db *sql.DB) {
		pgtest.Exec(t, db, `CREATE TABLE small AS SELECT 'x' AS a, true AS b; CREATE TABLE "Empty one" (c int); CREATE VIEW v AS SELECT 1.5 AS d;
			CREATE TABLE large WITH (fillfactor = 10) AS SELECT generate_series(1, 3000) AS n`)
		sheets, m := report(t, db, withHeader,
			export.TableSpec{Name: "small"}, export.TableSpec{Name: `"Empty one"`}, export.TableSpec{Name: "large", Jobs: 3}, export.TableSpec{Name: "v"})
		var got strings.Builder
		for _, s := range sheets {
			lines := s.Lines()
			fmt.Fprintln(&got, s.Name, s.Filter.Ref, lines[0], lines[len(lines)-1])
		}
		pgtest.Same(t, "sheets", got.String(), "small A1:B2 [text a text b] [text x bool true]\nEmpty one A1:A1 [text c] [text c]\n"+
			"large A1:A3001 [text n] [number 3000]\nv A1:A2 [text d] [number 1.5]\n")
		rows := map[string]string{}
		for _, table := range m.Tables {
			rows[table.Columns[0].Name] = fmt.Sprint(table.Rows, table.Files[0].Rows)
		}
		pgtest.Equal(t, "the manifest's rows", fmt.Sprint(rows), "map[a:1 1 c:0 0 d:1 1 n:3000 3000]")
		pgtest.Equal(t, "the notice of one connection", strings.Contains(m.Stats.Notice, "one connection"), true)
	})
}

func TestSheetNamesAreLegalAndDistinct(t *testing.T) {
	t.Parallel()
	db, other := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	long := strings.Repeat("x", 30)
	var specs []export.TableSpec
	var want []string
	for _, c := range [][2]string{
		{`a/b\c?d*e[f]g:h`, "a-b-c-d-e-f-g-h"}, {`'it's "<&>".'`, `-it's "<&>".-`}, {"pos_x1_y\n", "pos-x1_y-"}, {"history", "history (2)"},
		{"Case", "Case"}, {"case", "case (2)"}, {"case (2)", "case (2) (2)"}, {long + "😀", long}, {long + "😁", long[:27] + " (2)"},
	} {
		pgtest.Exec(t, db, "CREATE TABLE "+sqlscan.QuoteName(c[0])+" (n int)")
		specs, want = append(specs, export.TableSpec{Name: sqlscan.QuoteName(c[0])}), append(want, c[1])
	}
	for _, db := range []*sql.DB{db, other} {
		pgtest.Exec(t, db, "CREATE TABLE t (n int)")
		name := pgtest.Value[string](t, db, "SELECT current_schema() || '.t'")
		specs, want = append(specs, export.TableSpec{Name: name}), append(want, name[:min(len(name), 31)])
	}
	sheets, _ := report(t, db, withHeader, specs...)
	for i, s := range sheets {
		pgtest.Equal(t, "the name of "+specs[i].Name, s.Name, want[i])
	}
}

func TestATableThatOverflowsGoesOnUnderItsName(t *testing.T) {
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	pgtest.Exec(t, db, "CREATE TABLE a AS SELECT generate_series(1, 3) n; CREATE TABLE b AS SELECT 4 n")
	schema := pgtest.Value[string](t, db, "SELECT current_schema()")
	sheets, _ := report(t, db, export.Options{Format: xlsx.WithSmallSheets(t, 2, 1e9)}, export.TableSpec{Schema: schema})
	got := ""
	for _, s := range sheets {
		got += fmt.Sprint(s.Name, s.Lines())
	}
	pgtest.Equal(t, "sheets", got, "a[[number 1] [number 2]]a (2)[[number 3]]b[[number 4]]")
}

func TestAFailedSheetLeavesNoWorkbook(t *testing.T) {
	t.Parallel()
	db, dir := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), t.TempDir()
	pgtest.Exec(t, db, "CREATE TABLE a AS SELECT 1 n; CREATE TABLE b AS SELECT repeat('x', n * 20000) AS body FROM generate_series(1, 2) n")
	_, err := export.Tables(t.Context(), export.Files{Pattern: filepath.Join(dir, "r.xlsx")}, db, plain, export.TableSpec{Name: "a"}, export.TableSpec{Name: "b"})
	isValueError(t, err, 2, "body")
	pgtest.Fails(t, err, ".b, ") // it names the table too
	left, err := os.ReadDir(dir)
	pgtest.Check(t, err)
	pgtest.Equal(t, "files left", len(left), 0)
}
