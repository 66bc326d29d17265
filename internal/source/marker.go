package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
)

// A Marker is a query argument that finds out whether pgtext wraps a database, without running anything.
// The wrapper refuses it with ErrWrapped. Any other driver asks for its value, and is refused with ErrNotWrapped.
type Marker struct {
	// Conn is set by the wrapper, if the driver's connection needs help to stop.
	Conn  Stopper
	asked bool
}

// The answers to a Marker.
var (
	ErrWrapped    = errors.New("pgtext wraps this database")
	ErrNotWrapped = errors.New(`export: pgtext does not wrap this database: open it with sql.Open("pgtext", dsn), or use export.Rows`)
)

// Value implements driver.Valuer.
func (m *Marker) Value() (driver.Value, error) {
	m.asked = true
	return nil, ErrNotWrapped
}

func (m *Marker) send(ctx context.Context, db Queryer) error {
	rows, err := db.QueryContext(ctx, "", m)
	switch {
	case errors.Is(err, ErrWrapped):
		return nil
	case err == nil:
		defer rows.Close()
	case !m.asked:
		return err
	}
	return ErrNotWrapped
}

// A Wrapper is embedded in the wrapped driver, so that CheckWrapped can tell it without taking a connection.
type Wrapper struct{}

func (Wrapper) wrapper() {}

// CheckWrapped returns ErrNotWrapped unless pgtext wraps db. It sends nothing to the server.
func CheckWrapped(ctx context.Context, db Queryer) error {
	if pool, ok := db.(*sql.DB); ok {
		if _, ok := pool.Driver().(interface{ wrapper() }); ok {
			return nil
		}
		ctx = mayAbandonConnect(ctx)
	}
	return new(Marker).send(ctx, db)
}
