package feed

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestBacklogIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const fitting, all = 64, 100
		b := newBacklog()
		diskIsFree := make(chan struct{})
		full := errors.New("disk full")
		var added, started atomic.Int64
		go func() {
			for range all {
				b.add(maxBacklog/fitting-partOverhead, func() error {
					started.Add(1)
					<-diskIsFree
					return full
				})
				added.Add(1)
			}
		}()
		synctest.Wait()
		pgtest.Equal(t, "parts in memory", added.Load(), fitting)
		pgtest.Equal(t, "parts being stored", started.Load(), maxStoring)

		close(diskIsFree)
		synctest.Wait()
		pgtest.Equal(t, "the error is the disk's", errors.Is(b.wait(), full), true)
		pgtest.Equal(t, "parts in all", started.Load(), all)
	})
}
