package feed

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	// maxBacklog is how many bytes may wait for the disk. Each part counts partOverhead more, for its goroutine.
	maxBacklog   = 8 << 20
	partOverhead = 4 << 10
	// maxStoring is how many parts are stored at a time. Each has a file open.
	maxStoring = 16
)

// A backlog holds small parts that are whole in memory, until they have their files. No file can be made during a round
// of syncs, and the backlog lets the next tables be read meanwhile.
type backlog struct {
	room    *semaphore.Weighted
	storing chan struct{}
	group   errgroup.Group
}

func newBacklog() *backlog {
	return &backlog{room: semaphore.NewWeighted(maxBacklog), storing: make(chan struct{}, maxStoring)}
}

// add waits until there is room for a part of this size, and calls store in the background.
func (b *backlog) add(size int, store func() error) {
	weight := min(int64(size)+partOverhead, maxBacklog)
	// This cannot fail. It needs no context, since the end of the feed's makes each waiting store fail at once.
	_ = b.room.Acquire(context.Background(), weight)
	b.group.Go(func() error {
		defer b.room.Release(weight)
		b.storing <- struct{}{}
		defer func() { <-b.storing }()
		return store()
	})
}

// wait returns the first error of a store, once all have ended.
func (b *backlog) wait() error { return b.group.Wait() }
