package pgxwire

import "testing"

// Exports stay right if this fails, since pgx then reads the rows. But they are slower.
func TestThisPgxCanBeReadPast(t *testing.T) {
	if !relayWorks() {
		t.Error("pgconn no longer behaves as the relay assumes")
	}
}
