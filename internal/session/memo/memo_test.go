package memo

import "testing"

func TestFullMapKeepsMost(t *testing.T) {
	var m Map[int, int]
	for i := range Size + 100 {
		m.Put(i, i)
		m.Put(i, -i)
	}
	if last := Size + 99; len(m) != Size || m[last] != -last {
		t.Errorf("got %d entries and %d for the last key, want %d and %d", len(m), m[last], Size, -last)
	}
}
