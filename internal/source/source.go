// Package source is the start of an export: it runs a query, and hands over its rows as wire values, a batch at a time.
//
// It has the Source interface and the Source for database/sql. It also has what the code for each driver, in the
// packages pgxwire and pqtext, shares: Run, which applies a query's settings, and the Plan of one statement.
package source

import (
	"context"
	"slices"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
)

// A Source runs queries for exports.
type Source interface {
	// Query parses, describes and runs q afresh, whatever ran on the connection before.
	Query(ctx context.Context, q Query) (Rows, error)
}

// A Query is a statement, and what an export needs of its result.
type Query struct {
	SQL  string
	Args []any

	// OwnSelect says that pgtext wrote the SELECT and has locked its tables, in a transaction.
	OwnSelect bool
	// Bare says that the statement is pgtext's own, and is to be sent with nothing around it.
	Bare bool
	// ServerText asks for no value in binary.
	ServerText bool
	// Verbatim says that the format writes nothing but each value's text, so the server's own is always as good.
	Verbatim bool
	// Several says that the SQL is that of a Pipeline. Next then returns an empty batch at the end of each result, and
	// another when the next one's columns are known.
	Several bool
	// JSON asks that the server's to_json prints each column for which HasJSON would be false.
	JSON bool
	// Describe asks for each column's TypeName and the Result's Settings, which costs a round trip or two.
	Describe bool
	// Typed, if set, reports whether the format stores a column's values, and not their text. It needs Describe.
	Typed func(column string) bool

	// NeedsText says that the program is given the rows, so each value's text must be known, whatever the format needs.
	NeedsText bool

	// Settings hold for this query only. They are in force before its statement is parsed.
	Settings map[string]string
	// Limit, if it is above 0, is how many rows the reader wants before it calls Stop.
	Limit int64
	// MaySkip says that the reader may skip rows, and so may want more than Limit.
	MaySkip bool

	// CheckEncoding, if set, is given the session's client_encoding before the query runs.
	CheckEncoding func(name string) error
	// CheckColumns, if set, is given the column names before the query runs, where the driver can tell them by then.
	CheckColumns func(names []string) error

	ownTransaction bool // Run has begun a read-only transaction for it
	twins          int  // for a FETCH, how many of the cursor's columns are in Result.Twins
}

// Rows are the result of a query, for one goroutine to read.
type Rows interface {
	Result() *Result
	// Next returns some rows, which last until the next call of Next or Close. After the last it returns io.EOF,
	// but only once the server has said that the statement succeeded.
	Next() (*column.Batch, error)
	// Close must be called. Before the last row it cancels the query and ends the connection, rather than read on.
	Close()
}

// DriverRows are Rows behind database/sql, which may want the connection back while a batch is still being encoded.
type DriverRows interface {
	Rows
	// Release does to the connection what Close does, but leaves the last batch valid until Close.
	Release()
}

// A Result is what is known of a query's result. All but its end is known before the first row.
type Result struct {
	Columns []column.Column
	// Twins has the columns that come twice, for JSON with NeedsText: in their own place as the server's JSON, and after
	// all the statement's columns as text. It maps the first place to the second.
	Twins map[int]int
	// UTF8 says that the server has made sure that all text is UTF-8.
	UTF8 bool

	// Settings has those that change how a value prints, if the Query asked for them and the driver can tell them.
	Settings map[string]string

	// Tag and NoResult are set when Next returns io.EOF. NoResult says that the statement is not of a kind that
	// returns rows.
	Tag      string
	NoResult bool

	// Stopped is set by Stop. Next then returns io.EOF as soon as it can do so without harm.
	Stopped bool

	declared      bool            // the statement has only opened a cursor
	cursorColumns []column.Column // those of the cursor, if it was described
	// interrupt is set if Run has something to undo in the caller's transaction. It ends the rows' context.
	interrupt func()
}

// Visible returns the statement's own columns.
func (r *Result) Visible() []column.Column { return r.Columns[:len(r.Columns)-len(r.Twins)] }

// TextOf returns the place of the column from which the text of column i can be printed.
func (r *Result) TextOf(i int) int {
	if twin, ok := r.Twins[i]; ok {
		return twin
	}
	return i
}

// Settings asks src for the values of the named settings.
func Settings(ctx context.Context, src Source, names []string) (session.Settings, error) {
	return session.Ask(ctx, func(ctx context.Context, sql string) ([]string, error) {
		rows, err := Ask(ctx, src, sql)
		return slices.Concat(rows...), err
	}, names)
}

// Ask runs one statement of pgtext's own, and returns its rows as the server's text, with "" for NULL.
func Ask(ctx context.Context, src Source, sql string, args ...any) ([][]string, error) {
	rows, err := src.Query(ctx, Query{SQL: sql, Args: args, Bare: true, ServerText: true})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var table [][]string
	addRow := func(values [][]byte) error {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
		}
		table = append(table, row)
		return nil
	}
	for {
		batch, err := rows.Next()
		if AtEnd(err) {
			return table, nil
		}
		if err == nil {
			err = batch.Each(len(rows.Result().Columns), addRow)
		}
		if err != nil {
			return nil, err
		}
	}
}
