package export

import (
	"context"
	"database/sql"

	"github.com/pgtext/pgtext/internal/tablescan"
)

// A Snapshot is one moment of a database, held open so that other processes can export it.
type Snapshot struct {
	id   string
	tx   *tablescan.Tx
	stop *func() bool // a pointer keeps Snapshot comparable
}

// HoldSnapshot takes a snapshot, and locks the named tables against TRUNCATE, ALTER and DROP, which would take its
// rows away. Reads and writes go on. Names are read as in [TableSpec].
//
// The snapshot takes one connection until Close or the end of ctx. Meanwhile VACUUM cannot remove rows that are
// deleted, so close it soon after the last shard has started.
//
// On a standby it fails while a transaction that has written is open on the primary, since such a snapshot cannot
// be shared safely.
func HoldSnapshot(ctx context.Context, db *sql.DB, tables ...string) (*Snapshot, error) {
	if len(tables) == 0 {
		return nil, errNoTableNamed
	}
	specs := make([]tablescan.Spec, len(tables))
	for i, name := range tables {
		specs[i].Name = name
	}
	tx, id, err := tablescan.Hold(ctx, db, specs...)
	if err != nil {
		return nil, err
	}
	// sql.Tx rolls back by itself when its context ends, but the connection must be given back too.
	stop := context.AfterFunc(ctx, func() { _ = tx.Close() }) // the owner's Close reports any error
	return &Snapshot{id, tx, &stop}, nil
}

// ID returns the value for [TableSpec.Snapshot].
func (s *Snapshot) ID() string { return s.id }

// Ping returns an error if the snapshot has been lost. It also keeps a firewall from dropping the idle connection.
func (s *Snapshot) Ping(ctx context.Context) error { return s.tx.Ping(ctx) }

// Close lets the snapshot and the locks go. Exports that have started are not affected.
func (s *Snapshot) Close() error {
	(*s.stop)()
	return s.tx.Close()
}
