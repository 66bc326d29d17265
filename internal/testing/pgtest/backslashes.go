package pgtest

import (
	"testing"

	"github.com/pgtext/pgtext/internal/servererror"
)

// HasBackslashEscapes reports whether the server can turn standard_conforming_strings off. From PostgreSQL 19 on it
// cannot, and it has no escape_string_warning either.
func HasBackslashEscapes(t testing.TB) bool {
	t.Helper()
	const featureNotSupported = "0A000"
	err := NewOracle(t, ServerDSN()).Exec(t.Context(), "SET standard_conforming_strings = off").Close()
	if servererror.Code(err) == featureNotSupported {
		return false
	}
	Check(t, err)
	return true
}
