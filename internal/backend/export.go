package backend

import (
	"context"
	"database/sql/driver"
	"errors"
)

// An Export asks the wrapper for a query's Rows themselves. It travels in the query's context,
// which is all that database/sql passes on.
type Export struct {
	// CheckEncoding is given the session's client_encoding before the query runs.
	CheckEncoding func(name string) error
	// CheckColumns, if set, is given the column names before the query runs, where the driver can tell them.
	CheckColumns func(names []string) error
	// Fill is called for each sql.Rows.Next. It reads a batch of rows and counts them, with io.EOF for the last.
	Fill func(Rows) (int64, error)
	// Started is set by the wrapper once the query runs.
	Started bool
}

type exportKey struct{}

// WithExport returns a context whose next query goes to e.
func WithExport(ctx context.Context, e *Export) context.Context {
	return context.WithValue(ctx, exportKey{}, e)
}

// ExportOf returns the context's Export, unless a query has taken it: a tracer may run queries
// of its own with the same context.
func ExportOf(ctx context.Context) *Export {
	if e, _ := ctx.Value(exportKey{}).(*Export); e != nil && !e.Started {
		return e
	}
	return nil
}

// A Probe is a query argument that finds out whether pgtext wraps a database, without running anything.
// The wrapper refuses it with ErrWrapped. Any other driver asks for its value, and is refused with ErrNotWrapped.
type Probe struct{ Asked bool }

// The answers to a Probe.
var (
	ErrWrapped    = errors.New("pgtext wraps this database")
	ErrNotWrapped = errors.New(`export: pgtext does not wrap this database: open it with sql.Open("pgtext", dsn), or use export.Rows`)
)

// Value implements driver.Valuer.
func (p *Probe) Value() (driver.Value, error) {
	p.Asked = true
	return nil, ErrNotWrapped
}

// A Wrapper is embedded in the wrapped driver, so that IsWrapped can tell it without a Probe.
type Wrapper struct{}

func (Wrapper) wrapper() {}

// IsWrapped reports whether d is pgtext's own driver.
func IsWrapped(d driver.Driver) bool {
	_, ok := d.(interface{ wrapper() })
	return ok
}
