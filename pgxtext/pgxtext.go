// Package pgxtext is pgtext over pgx. Importing it registers the drivers "pgtext" and "pgtext-pgx", which take any
// connection string that pgx takes, and lets [pgtext.Wrap] and [pgtext.WrapConnector] wrap pgx's stdlib:
//
//	db := sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config)))
//
// Results come in binary where that is cheaper, and go from the wire bytes to text. The text follows the session's
// TimeZone and DateStyle. This machine's rules for a zone are used only after one query on the connection has shown
// that the server's agree; otherwise the server is asked for its text.
package pgxtext

import (
	"database/sql"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
)

func init() {
	backend.Register(backend.PgxPackage, openSession)
	sql.Register("pgtext", pgtext.Wrap(stdlib.GetDefaultDriver()))
	sql.Register("pgtext-pgx", pgtext.Wrap(stdlib.GetDefaultDriver()))
}

// Open is sql.Open("pgtext", dsn) with options. Like sql.Open it does not connect.
func Open(dsn string, opts ...pgtext.Option) (*sql.DB, error) {
	return backend.OpenDB(pgtext.Wrap(stdlib.GetDefaultDriver(), opts...), dsn)
}
