package conformance

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/pqtext"
)

// This file follows the manual's table of which line to write. It has a program of each kind that the table names.

const (
	plainLine  = "`sql.Open(\"pgtext\", dsn)`"
	nativeLine = "`pgxtext.Open(dsn, pgtext.WithMode(pgtext.Native))`"
)

var swapLines = map[string][]pgtext.Option{
	plainLine:  nil,
	nativeLine: {pgtext.WithMode(pgtext.Native)},
	"`pgxtext.Open(dsn, pgtext.WithMode(pgtext.Auto))`":     {pgtext.WithMode(pgtext.Auto)},
	"`pgxtext.Open(dsn, pgtext.WithTextFor(pgtext.Times))`": {pgtext.WithTextFor(pgtext.Times)},
}

// swapPrograms are in the order of the table's rows. Each is given the line that opened db.
var swapPrograms = []struct {
	kind string // how its row starts
	run  func(t *testing.T, db, bare *sql.DB, line string)
}{
	{"strings, numbers", printsText},
	{"`time.Time`", scansModels},
	{"`any` or a map", reliesOnGoTypes},
	{"`any`, and wants Go's numbers", wantsOnlyTimes},
	{"anything", onlyExports},
}

const swapQuery = `SELECT 7, 2.5::float8, true, '2024-07-31'::date, '2024-07-01 12:00Z'::timestamptz FROM generate_series(1, 4)`

// lastRow scans every row of a query into dests.
func lastRow(t *testing.T, db *sql.DB, query string, dests ...any) {
	t.Helper()
	rows, err := db.QueryContext(ctx, query)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		check(t, rows.Scan(dests...))
	}
	check(t, rows.Err())
}

// asJSON is a table printer, which scans into any.
func asJSON(t *testing.T, db *sql.DB) string {
	row := make([]any, 5)
	lastRow(t, db, swapQuery, &row[0], &row[1], &row[2], &row[3], &row[4])
	text, err := json.Marshal(row)
	check(t, err)
	return string(text)
}

func printsText(t *testing.T, db, _ *sql.DB, _ string) {
	var (
		id    int
		score float64
		paid  bool
		due   string
		at    sql.NullString
	)
	lastRow(t, db, swapQuery, &id, &score, &paid, &due, &at)
	pgtest.Equal(t, "fields", fmt.Sprintln(id, score, paid, due, at.String), "7 2.5 true 2024-07-31 2024-07-01 08:00:00-04\n")
	pgtest.Equal(t, "any", asJSON(t, db), `["7","2.5","t","2024-07-31","2024-07-01 08:00:00-04"]`)
}

// A deletedAt is a Scanner as an ORM has them, which takes only a time.
type deletedAt struct{ at time.Time }

func (d *deletedAt) Scan(src any) error {
	at, ok := src.(time.Time)
	if !ok {
		return fmt.Errorf("cannot scan a %T", src)
	}
	d.at = at
	return nil
}

func scansModels(t *testing.T, db, _ *sql.DB, line string) {
	var (
		created time.Time
		deleted deletedAt
		attrs   json.RawMessage
	)
	lastRow(t, db, `SELECT to_timestamp(5), to_timestamp(6), '{"a": 1}'::jsonb FROM generate_series(1, 4)`, &created, &deleted, &attrs)
	pgtest.Equal(t, "the model", fmt.Sprintln(created.Unix(), deleted.at.Unix(), string(attrs)), `5 6 {"a": 1}`+"\n")
	checkStringsCanGetText(t, db, line)
}

func reliesOnGoTypes(t *testing.T, db, bare *sql.DB, line string) {
	_, isFloat := pgtest.Value[any](t, db, "SELECT 2.5::float8").(float64)
	pgtest.Equal(t, "a float64", isFloat, true)
	pgtest.Equal(t, "JSON", asJSON(t, db), asJSON(t, bare))
	checkStringsCanGetText(t, db, line)
}

// checkStringsCanGetText asks for text by the query in Native mode, as the manual says to.
func checkStringsCanGetText(t *testing.T, db *sql.DB, line string) {
	queryCtx := ctx
	if line == nativeLine {
		queryCtx = pgtext.ContextWithMode(ctx, pgtext.Text)
	}
	var due string
	check(t, db.QueryRowContext(queryCtx, "SELECT '2024-07-31'::date").Scan(&due))
	pgtest.Equal(t, "a string", due, "2024-07-31")
}

func wantsOnlyTimes(t *testing.T, db, _ *sql.DB, _ string) {
	pgtest.Equal(t, "JSON", asJSON(t, db), `[7,2.5,true,"2024-07-31","2024-07-01 08:00:00-04"]`)
}

func onlyExports(t *testing.T, db, bare *sql.DB, _ string) {
	pgtest.Equal(t, "any", asJSON(t, db), asJSON(t, bare))
	pgtest.Equal(t, "a string", pgtest.Value[string](t, db, "SELECT true"), "true")
	pgtest.Same(t, "an export", exported(t, db, swapQuery), strings.Repeat("7,2.5,t,2024-07-31,2024-07-01 08:00:00-04\n", 4))
	var tag pgtext.Tag
	_, err := db.ExecContext(pgtext.CaptureTag(ctx, &tag), swapQuery)
	check(t, err)
	pgtest.Equal(t, "a tag", tag.String(), "SELECT 4")
}

// swapTable returns the cells of the table's rows on a page.
func swapTable(t *testing.T, page string) (rows [][]string) {
	text, err := os.ReadFile("../../../" + page)
	check(t, err)
	_, table, _ := strings.Cut(string(text), "| On Go 1.27, write | On Go 1.26, write |\n|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	if len(rows) != len(swapPrograms) {
		t.Fatalf("the table in %s has %d rows, want %d", page, len(rows), len(swapPrograms))
	}
	return rows
}

func TestEachLineOfTheSwapTableSuitsItsProgram(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	openers := map[string]func(string, ...pgtext.Option) (*sql.DB, error){"pgx": pgxtext.Open, "postgres": pqtext.Open}
	table := swapTable(t, "docs/modes.md")
	pgtest.Equal(t, "the README's table", fmt.Sprint(swapTable(t, "README.md")), fmt.Sprint(table))
	for i, row := range table {
		program, line := swapPrograms[i], row[1]
		if !go127 && row[2] != "the same" {
			line = row[2]
		}
		opts, known := swapLines[line]
		if !known || !strings.HasPrefix(row[0], program.kind) {
			t.Fatalf("no program or line for the row %q", row)
		}
		for bare, open := range openers {
			t.Run(fmt.Sprint(bare, "/row ", i+1), func(t *testing.T) {
				db, err := open(dsn, opts...)
				check(t, err)
				program.run(t, pgtest.Keep(t, db), pgtest.Open(t, bare, dsn), line)
			})
		}
	}
}
