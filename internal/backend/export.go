package backend

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source"
)

// Export serves an export from the Go values of any driver. It sends nothing but the query.
func (g generic) Export(ctx context.Context, call Call, q source.Query) (source.DriverRows, error) {
	if err := checkReadOnly(call); err != nil {
		return nil, err
	}
	location, err := g.locationOf(q.Settings)
	if err != nil {
		return nil, source.Refuse(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	inner, err := Query(ctx, g.conn, call)
	if err != nil {
		cancel()
		return nil, err
	}
	r := &exportRows{rows: genericRows{ValueRows: ValueRows{Inner: inner}}, cancel: cancel}
	r.result.Columns = r.rows.values().Columns
	if sizes, ok := inner.(driver.RowsColumnTypePrecisionScale); ok {
		for i := range r.result.Columns {
			r.result.Columns[i].SetPrecisionScale(sizes.ColumnTypePrecisionScale(i))
		}
	}
	if location != nil {
		return source.InLocation(r, location, true), nil
	}
	return r, nil
}

// locationOf returns the zone that the settings ask for, or nil. Only a mock takes settings without a statement: its
// test decides the rows, so a role or a tenant has nothing to change. Of those that change how a value prints, only the
// zone can be followed.
func (g generic) locationOf(settings map[string]string) (location *time.Location, err error) {
	printing := append(session.NamesOf(^column.Setting(0)), "client_encoding")
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		is := func(known string) bool { return strings.EqualFold(name, known) }
		switch {
		case !IsMock(g.conn):
			return nil, fmt.Errorf("export: cannot apply the setting %s: Settings need pgx, lib/pq or a mock", name)
		case is("TimeZone"):
			location, err = time.LoadLocation(settings[name])
			if err != nil {
				return nil, fmt.Errorf("export: cannot apply the settings: %w", err)
			}
		case slices.ContainsFunc(printing, is):
			return nil, fmt.Errorf("export: cannot apply the setting %s: a mock prints values only in the default way", name)
		}
	}
	return location, nil
}

type exportRows struct {
	rows    genericRows
	result  source.Result
	cancel  context.CancelFunc
	anyRows bool
	closed  bool
}

func (r *exportRows) Result() *source.Result { return &r.result }

func (r *exportRows) Next() (*column.Batch, error) {
	err := r.rows.Advance()
	if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection
		if sets, ok := r.rows.Inner.(driver.RowsNextResultSet); ok && sets.HasNextResultSet() {
			return nil, source.ErrSeveralResults
		}
		r.result.NoResult = len(r.result.Columns) == 0 && !r.anyRows
		closeErr := r.closeInner()
		r.result.Tag = r.rows.Tag()
		return nil, cmp.Or(closeErr, err)
	}
	values := r.rows.values()
	for i := 0; i < len(values.Columns) && err == nil; i++ {
		var value driver.Value
		value, err = r.rows.Value(i)
		if err == nil {
			err = values.Copy(i, value)
		}
	}
	if err != nil {
		return nil, err
	}
	r.anyRows = true
	return values.Batch(), nil
}

// Release implements source.DriverRows. The batch is a copy, so the driver's rows can go.
func (r *exportRows) Release() {
	r.cancel()         // first, or some drivers would read all that is left
	_ = r.closeInner() // the export has failed, or Next has closed them
}

func (r *exportRows) closeInner() error {
	if r.closed {
		return nil
	}
	r.closed = true
	return r.rows.Close()
}

func (r *exportRows) Close() {}
