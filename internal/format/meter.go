package format

import "sync"

// A Meter counts what an export has written to all its outputs. It is safe for concurrent use.
type Meter struct {
	// Report, if set, is called after each change, never concurrently.
	Report func(rows, bytes int64, fraction float64)

	mu           sync.Mutex
	rows, bytes  int64
	fraction     float64
	expectedRows float64
}

// Add counts rows and bytes that have been written.
func (m *Meter) Add(rows, bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rows += rows
	m.bytes += bytes
	if m.expectedRows > 0 {
		m.fraction = min(1, float64(m.rows)/m.expectedRows)
	}
	m.report()
}

// ExpectRows makes the share that is done follow the rows, of which about this many are expected.
func (m *Meter) ExpectRows(rows float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.expectedRows = rows
}

// SetFraction is for an export that knows the share that is done, such as by its pages. The share never falls.
func (m *Meter) SetFraction(fraction float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fraction = max(m.fraction, min(1, fraction))
	m.report()
}

// Totals returns what has been counted.
func (m *Meter) Totals() (rows, bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.rows, m.bytes
}

func (m *Meter) report() {
	if m.Report != nil {
		m.Report(m.rows, m.bytes, m.fraction)
	}
}
