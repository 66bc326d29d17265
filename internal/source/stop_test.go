package source

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"testing"
)

// An idleDriver does nothing, so that many rounds fit in a short test. It answers a probe as the wrapper does.
type idleDriver struct {
	driver.Conn
	driver.Connector
}

func (d idleDriver) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d idleDriver) Begin() (driver.Tx, error)                    { return d, nil }
func (idleDriver) Commit() error                                  { return nil }
func (idleDriver) Rollback() error                                { return nil }
func (idleDriver) Close() error                                   { return nil }

func (idleDriver) QueryContext(ctx context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	return RequestIn(ctx).Serve(ctx, query, new(Handle), nil, nil)
}

func TestCloseBesideTheBackgroundRollback(t *testing.T) {
	db := sql.OpenDB(idleDriver{})
	defer db.Close()
	for round := range 20000 {
		ctx, cancel := context.WithCancel(context.Background())
		conn, err := Hold(ctx, db)
		if err == nil {
			_, err = conn.BeginTx(ctx, nil)
		}
		if cancel(); err != nil {
			t.Fatal(err)
		}
		for range 1 + round%200 { // moves Close across the moment of the rollback
			if _, err := conn.BeginTx(ctx, nil); !errors.Is(err, context.Canceled) {
				t.Fatalf("BeginTx after the context's end gave %v", err)
			}
		}
		conn.Close()
	}
}
