package pgtext_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// minimal is a driver with no optional interface. It records its calls, and each query gives one row: true.
type minimal struct {
	calls strings.Builder
	read  bool
}

func (m *minimal) note(call ...any) { fmt.Fprintln(&m.calls, call...) }

func (m *minimal) Connect(context.Context) (driver.Conn, error) { return m, nil }
func (m *minimal) Driver() driver.Driver                        { return nil }
func (m *minimal) Prepare(query string) (driver.Stmt, error)    { m.note("prepare", query); return m, nil }
func (m *minimal) Begin() (driver.Tx, error)                    { m.note("begin"); return m, nil }
func (m *minimal) Commit() error                                { m.note("commit"); return nil }
func (m *minimal) Rollback() error                              { m.note("rollback"); return nil }
func (m *minimal) Close() error                                 { m.note("close"); return nil }
func (m *minimal) NumInput() int                                { return -1 }
func (m *minimal) Columns() []string                            { return []string{"v"} }
func (m *minimal) Value() (driver.Value, error)                 { m.note("value"); return "v", nil }

func (m *minimal) Exec(args []driver.Value) (driver.Result, error) {
	m.note("exec", args)
	return driver.ResultNoRows, nil
}

func (m *minimal) Query(args []driver.Value) (driver.Rows, error) {
	m.note("query", args)
	m.read = false
	return m, nil
}

func (m *minimal) Next(dest []driver.Value) error {
	if m.read {
		return io.EOF
	}
	dest[0], m.read = true, true
	return nil
}

func TestDriverWithNothingOptionalBehavesAsBare(t *testing.T) {
	use := func(m *minimal, db *sql.DB) string {
		defer db.Close()
		m.note(db.PingContext(ctx))
		m.note(db.ExecContext(ctx, "a", sql.Named("n", 1)))
		m.note(db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}))
		m.note(db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable}))
		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		pgtest.Exec(t, tx, "b", m, int8(2))
		m.note(pgtest.Value[bool](t, tx, "c", m), tx.Commit(), db.Stats())
		return m.calls.String()
	}
	bare, inner := new(minimal), new(minimal)
	pgtest.Same(t, "calls", use(inner, sql.OpenDB(pgtext.WrapConnector(inner))), use(bare, sql.OpenDB(bare)))

	var out strings.Builder
	conn := pgtest.Conn(t, pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(new(minimal)))))
	_, err := export.Query(ctx, &out, conn, export.Options{}, "d")
	check(t, err)
	pgtest.Equal(t, "export", out.String(), "t\n")
}
