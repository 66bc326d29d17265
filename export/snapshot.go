package export

import (
	"context"
	"database/sql"
	"reflect"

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
	specs := make([]TableSpec, len(tables))
	for i, name := range tables {
		specs[i].Name = name
	}
	return HoldSnapshotOf(ctx, db, specs...)
}

// HoldSnapshotOf is [HoldSnapshot] for whole schemas as well as tables. Each spec has a Name or a Schema, and
// nothing else.
func HoldSnapshotOf(ctx context.Context, db *sql.DB, specs ...TableSpec) (*Snapshot, error) {
	if len(specs) == 0 {
		return nil, errNoTableNamed
	}
	toLock := make([]tablescan.Spec, len(specs))
	for i, spec := range specs {
		if !reflect.DeepEqual(spec, TableSpec{Name: spec.Name, Schema: spec.Schema}) {
			return nil, refusef("a snapshot takes only the Name or the Schema of a TableSpec: give the rest to its exports")
		}
		if err := spec.Validate(); err != nil {
			return nil, err
		}
		toLock[i] = spec.scanSpec()
	}
	tx, id, err := tablescan.Hold(ctx, db, toLock...)
	if err != nil {
		return nil, scanError(err)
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
