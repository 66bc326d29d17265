package export

import (
	"fmt"
	"io"
	"sync"
)

// An output is one stream, which several connections may write whole rows to.
type output struct {
	w     io.Writer
	meter *meter

	mu      sync.Mutex
	started bool
	err     error
}

// write writes a batch of rows. Its first preamble bytes are left out unless it is the stream's first.
func (o *output) write(batch []byte, preamble int, rows int64) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.started {
		batch = batch[preamble:]
	}
	o.started = true
	if o.err != nil || len(batch) == 0 {
		return o.err
	}
	n, err := o.w.Write(batch)
	if err == nil && n < len(batch) {
		err = io.ErrShortWrite
	}
	if err != nil {
		o.err, rows = fmt.Errorf("export: %w", err), 0
	}
	o.meter.add(rows, int64(n), 0)
	return o.err
}

// A meter counts what an export has written to all its outputs.
type meter struct {
	report func(Progress)

	// The size is known in at most one of these ways.
	stripes      int64
	expectedRows float64

	mu          sync.Mutex
	progress    Progress
	stripesDone int64
}

func (m *meter) add(rows, bytes, stripes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.progress.Rows += rows
	m.progress.Bytes += bytes
	m.stripesDone += stripes
	if m.stripes > 0 {
		m.progress.Fraction = min(1, float64(m.stripesDone)/float64(m.stripes))
	} else if m.expectedRows > 0 {
		m.progress.Fraction = min(1, float64(m.progress.Rows)/m.expectedRows)
	}
	if m.report != nil {
		m.report(m.progress)
	}
}

// stats may be called once the writers have stopped.
func (m *meter) stats() Stats { return Stats{Rows: m.progress.Rows, Bytes: m.progress.Bytes} }
