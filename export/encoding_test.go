package export_test

import (
	"crypto/rand"
	"database/sql"
	"io"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A SQL_ASCII database stores any bytes, and the server does not check them for a SQL_ASCII client.
func TestTextThatIsNotUTF8(t *testing.T) {
	pgtest.Slow(t)
	name, admin := "pgtext_"+strings.ToLower(rand.Text()), pgtest.NewOracle(t, pgtest.ServerDSN())
	admin.Run("CREATE DATABASE " + name + " ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
	defer admin.Run("DROP DATABASE " + name + " (FORCE)")
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.InDatabase(t, name))
		connect := func() *sql.Conn { // an export that gives up ends its connection
			conn := pgtest.Conn(t, db)
			pgtest.Exec(t, conn, "SET client_encoding = SQL_ASCII")
			return conn
		}
		const latin1 = `SELECT 'é' AS fine, 233::int8, E'caf\351' AS name`
		got, err := query(connect(), export.Options{}, latin1)
		check(t, err)
		pgtest.Equal(t, "CSV", got, "é,233,caf\xe9\n")

		for _, format := range []export.Format{export.Spreadsheet, export.JSON, export.JSONLines} {
			opts := export.Options{Format: format}
			_, err = query(connect(), opts, latin1)
			isValueError(t, err, 1, "name")
			pgtest.Fails(t, err, "not UTF-8")
			_, err = query(connect(), opts, "SELECT 1 AS caf\xe9")
			pgtest.Fails(t, err, `the name of column "caf\xe9"`)
			_, err = query(connect(), opts, `SELECT 'é', 233::int8`)
			check(t, err)

			rows, err := connect().QueryContext(ctx, latin1)
			check(t, err)
			_, err = export.Rows(io.Discard, rows, opts)
			isValueError(t, err, 1, "name")
		}
	}
}
