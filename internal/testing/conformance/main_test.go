package conformance

import (
	"context"
	"database/sql"
	"go/version"
	"runtime"
	"strings"
	"testing"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
	"github.com/pgtext/pgtext/textcodec"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx   = context.Background()
	check = pgtest.Check

	go127 = version.Compare(strings.Fields(runtime.Version())[0], "go1.27") >= 0
	// bareName maps a wrapped driver's name to that of the driver inside.
	bareName = map[string]string{"pgtext-pgx": "pgx", "pgtext-pq": "postgres"}
)

// modes returns the modes that this Go has.
func modes() []pgtext.Mode {
	if go127 {
		return []pgtext.Mode{pgtext.Text, pgtext.Auto, pgtext.Native}
	}
	return []pgtext.Mode{pgtext.Text, pgtext.Native}
}

func eachDriver(t *testing.T, test func(t *testing.T, driver string)) {
	for _, driver := range pgtest.Drivers {
		t.Run(driver, func(t *testing.T) { test(t, driver) })
	}
}

// exported also holds pgxexport to the same output, in the same session.
func exported(t testing.TB, db export.Queryer, query string, args ...any) string {
	t.Helper()
	var out strings.Builder
	if _, err := export.Query(ctx, &out, db, export.Options{}, query, args...); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	if native, ok := exportedNatively(t, db, query, args...); ok {
		pgtest.Same(t, "pgxexport against export", native, out.String())
	}
	return out.String()
}

// scanned builds COPY's CSV from what Scan gives for strings, without the export package.
func scanned(t testing.TB, db pgtest.Runner, query string, args ...any) string {
	t.Helper()
	text, err := scanCSV(ctx, db, query, args...)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return text
}

func scanCSV(ctx context.Context, db pgtest.Runner, query string, args ...any) (string, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	values, dests := make([]sql.NullString, len(types)), make([]any, len(types))
	for i := range values {
		dests[i] = &values[i]
	}
	var out []byte
	for err == nil && rows.Next() {
		err = rows.Scan(dests...)
		for i, v := range values {
			switch {
			case !v.Valid:
			case types[i].DatabaseTypeName() == "BYTEA":
				out = textcodec.AppendBytea(out, []byte(v.String))
			case v.String == "" || strings.ContainsAny(v.String, ",\"\r\n"):
				out = append(out, `"`+strings.ReplaceAll(v.String, `"`, `""`)+`"`...)
			default:
				out = append(out, v.String...)
			}
			out = append(out, ',')
		}
		out[len(out)-1] = '\n'
	}
	if err != nil {
		return "", err
	}
	return string(out), rows.Err()
}

// agrees compares Scan and export with COPY, with and without an argument: the drivers use other formats for each.
func agrees(t testing.TB, what string, db pgtest.Runner, query, want string) {
	t.Helper()
	withArgument := "SELECT * FROM (" + query + ") q WHERE $1"
	pgtest.Same(t, what+": Scan", scanned(t, db, query), want)
	pgtest.Same(t, what+": Scan with an argument", scanned(t, db, withArgument, true), want)
	pgtest.Same(t, what+": export", exported(t, db, query), want)
	pgtest.Same(t, what+": export with an argument", exported(t, db, withArgument, true), want)
}
