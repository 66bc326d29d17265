// Package pqtext is pgtext over lib/pq. Importing it registers the driver "pgtext-pq", which takes any connection
// string that lib/pq takes, and lets [pgtext.Wrap] and [pgtext.WrapConnector] wrap lib/pq.
//
// The text is the same as over pgx. A cell is parsed only if its Go value is wanted, and then by lib/pq itself.
package pqtext

import (
	"database/sql"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
)

func init() {
	backend.Register(backend.PqPackage, openSession)
	sql.Register("pgtext-pq", pgtext.Wrap(&pq.Driver{}))
}

// Open is sql.Open("pgtext-pq", dsn) with options. Like sql.Open it does not connect.
func Open(dsn string, opts ...pgtext.Option) (*sql.DB, error) {
	return backend.OpenDB(pgtext.Wrap(&pq.Driver{}, opts...), dsn)
}
