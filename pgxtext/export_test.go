package pgxtext

import "testing"

// ReadBufferWorks reports whether the proof holds for this version of pgx.
func ReadBufferWorks() bool { return readBufferWorks() }

// FailReadBufferProof has pgx read every row, on the connections that a test opens. The test must not be parallel.
func FailReadBufferProof(t *testing.T) {
	proof := readBufferWorks
	readBufferWorks = func() bool { return false }
	t.Cleanup(func() { readBufferWorks = proof })
}
