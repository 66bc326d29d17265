package querylog

import (
	"database/sql"
	"encoding/json"
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/backend"
)

func TestSnapshotSharesNothing(t *testing.T) {
	build := func(b []byte) []any {
		return []any{
			b, json.RawMessage(b), [][]byte{b, nil, {}}, [1][]byte{b}, &b[0], map[string]any{"a": []any{b, 1, nil}, "b": time.Time{}},
			struct{ B *[]byte }{&b}, sql.Null[[]byte]{V: b, Valid: true}, &backend.OnceValuer{Asked: true, Answer: b},
			(*int)(nil), []int(nil), []int{}, [16]byte{1},
		}
	}
	memory := []byte("old")
	args, want := build(memory), build([]byte("old"))
	for i := range args {
		var ok bool
		if args[i], ok = snapshot(args[i]); !ok {
			t.Errorf("a %T was not copied", args[i])
		}
	}
	copy(memory, "new")
	for i := range args {
		if !reflect.DeepEqual(args[i], want[i]) {
			t.Errorf("got %#v, want %#v", args[i], want[i])
		}
	}
}

func TestSnapshotRefusesWhatItCannotCopy(t *testing.T) {
	loop := map[string]any{}
	loop["a"], loop["b"] = loop, loop
	type partlyJSON struct {
		Cache map[int]int `json:"-"`
	}
	for _, arg := range []any{loop, big.NewInt(1), struct{ b []byte }{[]byte{1}}, partlyJSON{map[int]int{}}, make(chan int), &backend.OnceValuer{Answer: 1}} {
		if _, ok := snapshot(arg); ok {
			t.Errorf("a %T was copied", arg)
		}
	}
}
