package pqtext

import (
	"runtime"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func headroomIsHeld() bool {
	runtime.GC()
	sharedHeadroom.Lock()
	defer sharedHeadroom.Unlock()
	return sharedHeadroom.Value() != nil
}

// A headroomWatcher is a writer that notes whether the headroom was held at any write.
type headroomWatcher struct{ sawIt bool }

func (w *headroomWatcher) Write(p []byte) (int, error) {
	w.sawIt = w.sawIt || headroomIsHeld()
	return len(p), nil
}

func TestHeadroomIsHeldOnlyDuringALargeExport(t *testing.T) {
	db, err := Open(pgtest.DSN(t))
	pgtest.Check(t, err)
	pgtest.Keep(t, db)
	for rows, want := range map[int]bool{rowsBeforeHeadroom - 1: false, 5 * rowsBeforeHeadroom: true} {
		var w headroomWatcher
		_, err = export.Query(t.Context(), &w, db, export.Options{}, "SELECT md5(g::text) FROM generate_series(1, $1) g", rows)
		pgtest.Check(t, err)
		pgtest.Equal(t, "held during the export", w.sawIt, want)
		pgtest.Equal(t, "held after it", headroomIsHeld(), false)
	}
}

func TestHeadroomIsShared(t *testing.T) {
	first, second := takeHeadroom(), takeHeadroom()
	pgtest.Equal(t, "the same headroom", first == second, true)
}
