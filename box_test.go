package pgtext

import (
	"database/sql/driver"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/pgtext/pgtext/internal/backend"
)

func TestStringsOutliveTheirCellsAndEachOther(t *testing.T) {
	if !canBoxInPlace {
		t.Error("this Go lays out interfaces in another way, so Scan allocates for each string")
	}
	for _, inPlace := range []bool{canBoxInPlace, false} {
		before := canBoxInPlace
		canBoxInPlace = inPlace
		var maker stringMaker
		var want, made []string
		var boxed []driver.Value
		random := rand.NewChaCha8([32]byte{})
		buf := make([]byte, 2*backend.MaxShortText)
		for i := range 5000 {
			cell := buf[:i*7%len(buf)]
			_, _ = random.Read(buf) // it never fails
			want = append(want, string(cell))
			made = append(made, maker.make(cell))
			boxed = append(boxed, maker.box(maker.make(cell)))
		}
		canBoxInPlace = before
		runtime.GC()
		for i := range want {
			if made[i] != want[i] || boxed[i] != driver.Value(want[i]) {
				t.Fatalf("in place %v, string %d: got %q and %q, want %q", inPlace, i, made[i], boxed[i], want[i])
			}
		}
	}
}

func TestKeepingOneStringKeepsLittleElse(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var maker stringMaker
	cell := make([]byte, backend.MaxShortText)
	kept := make([]driver.Value, 1000)
	before := heap()
	for i := range kept {
		for range 200 {
			kept[i] = maker.box(maker.make(cell))
		}
	}
	if each := (heap() - before) / int64(len(kept)); each > 5<<10 {
		t.Errorf("each string keeps %d bytes alive, want at most 5 kB", each)
	}
	runtime.KeepAlive(kept)
}
