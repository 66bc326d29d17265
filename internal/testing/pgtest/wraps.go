package pgtest

import (
	"errors"
	"testing"
)

// Wraps fails the test unless err is or wraps want.
func Wraps(t testing.TB, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got error %v, want one that wraps %q", what, err, want)
	}
}
