package aligned_test

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var aligned = export.Options{Format: export.Aligned}

// A fixture is a schema of the test's own, with each driver and psql on it.
type fixture struct {
	*testing.T
	dbs    map[string]*sql.DB
	db     *sql.DB // one of them
	schema string
}

func newFixture(t *testing.T) fixture {
	f, dsn := fixture{T: t, dbs: map[string]*sql.DB{}}, pgtest.DSN(t)
	for _, driver := range pgtest.Drivers {
		f.dbs[driver] = pgtest.Open(t, driver, dsn)
	}
	f.db = f.dbs[pgtest.Drivers[0]]
	f.schema = pgtest.Value[string](t, f.db, "SELECT current_schema()")
	return f
}

// psql returns what psql prints for a script.
func (f fixture) psql(script string, flags ...string) string {
	f.Helper()
	program, err := exec.LookPath(filepath.Join(pgserver.BinDir(), "psql"))
	if err != nil {
		f.Fatalf("these tests compare with psql: install postgresql-client, or set PGTEXT_PG_BINDIR: %v", err)
	}
	cmd := exec.CommandContext(f.Context(), program, append(flags, "-X", "-v", "ON_ERROR_STOP=1", "-d", pgtest.ServerDSN())...)
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "PGCLIENTENCODING=UTF8", "PGOPTIONS=-c search_path="+f.schema)
	var messages strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(script), &messages
	out, err := cmd.Output()
	if err != nil {
		f.Fatalf("psql: %v: %s", err, &messages)
	}
	return string(out)
}

func (f fixture) export(db export.Queryer, opts export.Options, query string) string {
	f.Helper()
	var out strings.Builder
	stats, err := export.Query(f.Context(), &out, db, opts, query)
	if err != nil {
		f.Fatalf("%.200s: %v", query, err)
	}
	pgtest.Equal(f, "Stats.Bytes", stats.Bytes, int64(out.Len()))
	return out.String()
}

// compare runs each query through psql and through each driver.
func (f fixture) compare(null string, queries ...string) {
	f.Helper()
	const separator = "=== next query ==="
	wants := strings.Split(f.psql(strings.Join(queries, ";\n\\echo "+separator+"\n"), "-P", "null="+null), separator+"\n")
	for i, query := range queries {
		for driver, db := range f.dbs {
			pgtest.Same(f, driver+": "+query, f.export(db, export.Options{Format: export.Aligned, Null: &null}, query), wants[i])
		}
	}
}
