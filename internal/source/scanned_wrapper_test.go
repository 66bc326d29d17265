package source

import "testing"

// HideWrapper makes database/sql look, until the test ends, as if it had renamed the field that wrapperOf reads.
func HideWrapper(t *testing.T) {
	before := driverRowsField
	driverRowsField = "renamed"
	t.Cleanup(func() { driverRowsField = before })
}
