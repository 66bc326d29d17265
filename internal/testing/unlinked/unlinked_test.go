package unlinked

import (
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestDriverWithoutItsPackageIsRefused(t *testing.T) {
	db, err := backend.OpenDB(pgtext.Wrap(stdlib.GetDefaultDriver()), pgtest.ServerDSN())
	pgtest.Check(t, err)
	pgtest.Fails(t, pgtest.Keep(t, db).PingContext(t.Context()), `import _ "github.com/pgtext/pgtext/pgxtext"`)

	connector, err := pq.NewConnector(pgtest.ServerDSN())
	pgtest.Check(t, err)
	db = sql.OpenDB(pgtext.WrapConnector(connector))
	pgtest.Fails(t, pgtest.Keep(t, db).PingContext(t.Context()), `import _ "github.com/pgtext/pgtext/pqtext"`)
}
