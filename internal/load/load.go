// Package load reads a feed back: it verifies its files, and loads them into existing tables with COPY FROM.
// Only the command links it.
//
// The manifest's names and values reach the server as parameters or quoted. Every other name in a statement is one
// that the catalog has spelled.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
)

// Options say what a load may do to its tables.
type Options struct {
	// Truncate empties tables that have rows. Otherwise they are an error.
	Truncate bool
	// DisableTriggers disables, for the load, the user's triggers that would fire. Otherwise they are an error.
	DisableTriggers bool
	// Progress, if set, is called as the files are read, never concurrently.
	Progress func(export.Progress)
}

// A loader is one load under way.
type loader struct {
	*Feed
	ctx        context.Context
	conn       *pgx.Conn
	opts       Options
	dialect    dialect
	searchPath string // the target's own

	tables   []*table          // in the order of loading, once that is known
	byMember map[uint32]*table // by the OID of the table and of each of its partitions
	keys     []foreignKey
	counters []*counter
	// prepare has the statements that get the tables ready, and restore those that undo what must not last.
	prepare, restore []string

	progress            export.Progress
	diskBytes, diskRead int64
}

// Check returns the error for a feed that no database could load.
func (f *Feed) Check() error {
	if _, err := f.readDialect(); err != nil {
		return err
	}
	return f.eachFile(f.checkSize)
}

// Load loads the feed in conn's transaction, which must be READ COMMITTED, and which the caller ends.
// It changes nothing before it has made every check that it can without the rows.
func (f *Feed) Load(ctx context.Context, conn *pgx.Conn, opts Options) (export.Progress, error) {
	l := &loader{Feed: f, ctx: ctx, conn: conn, opts: opts}
	var err error
	if l.dialect, err = f.readDialect(); err != nil {
		return l.progress, err
	}
	for _, step := range []func() error{
		l.startSession, l.findTables, l.lockTables, l.findKeys,
		l.planEmptying, l.planTriggers, l.planOrder, l.planSequences, l.applySettings,
		func() error { return l.exec(l.prepare...) },
		l.copyTables, l.checkDeferred,
		func() error { return l.exec(l.restore...) }, // ALTER TABLE refuses a table whose checks are still pending
		l.setSequences,
	} {
		if err := step(); err != nil {
			return l.progress, err
		}
	}
	return l.progress, nil
}

// checkDeferred has the server check now what it would check at the commit.
func (l *loader) checkDeferred() error {
	err := l.exec("SET CONSTRAINTS ALL IMMEDIATE")
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		for _, t := range l.tables {
			if slices.Contains(t.MemberNames, server.SchemaName+"."+server.TableName) {
				return fmt.Errorf("%s: %w", describeFiles(t.entry.Files), err)
			}
		}
	}
	return err
}

// exec runs statements, in one round trip.
func (l *loader) exec(statements ...string) error {
	return l.conn.PgConn().Exec(l.ctx, strings.Join(statements, ";\n")).Close()
}

// query returns the rows as structs. It leaves no prepared statement behind, which a pooler would pass on.
func query[Row any](l *loader, sql string, args ...any) ([]Row, error) {
	rows, _ := l.conn.Query(l.ctx, sql, append([]any{pgx.QueryExecModeDescribeExec}, args...)...) // the rows have the error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

// ask returns the one value of a query.
func ask[T any](l *loader, sql string, args ...any) (value T, err error) {
	err = l.conn.QueryRow(l.ctx, sql, append([]any{pgx.QueryExecModeDescribeExec}, args...)...).Scan(&value)
	return value, err
}

// list joins names for a message.
func list(names []string) string {
	const most = 50
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
