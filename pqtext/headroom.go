package pqtext

import (
	"sync"
	"weak"
)

// lib/pq allocates for each value. In a program with a small heap, a large result then starts Go's collector
// dozens of times a second, and that takes a fifth of the export's time.
//
// The collector runs when the heap has grown by a share of what is in use. So holding some memory that is never used
// makes it run less often, without a change to the program's own settings. A large heap barely notices.
type headroom [8 << 20]byte

// rowsBeforeHeadroom keeps small results from taking it. Each range of a table counts as a result.
const rowsBeforeHeadroom = 10_000

// All exports share one headroom, which is collected when the last lets go of it.
var sharedHeadroom struct {
	sync.Mutex
	weak.Pointer[headroom]
}

func takeHeadroom() *headroom {
	sharedHeadroom.Lock()
	defer sharedHeadroom.Unlock()
	h := sharedHeadroom.Value()
	if h == nil {
		h = new(headroom)
		sharedHeadroom.Pointer = weak.Make(h)
	}
	return h
}
