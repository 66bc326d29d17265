package pqtext

import (
	"database/sql/driver"
	"fmt"
	"testing"
)

// renamedRows are those of a lib/pq whose fields have other names.
type renamedRows struct{ driver.Rows }

func (renamedRows) Columns() []string                     { return []string{"n"} }
func (renamedRows) ColumnTypeDatabaseTypeName(int) string { return "INT4" }

func TestColumnsAreKnownWithoutTheDriversFields(t *testing.T) {
	if got, want := fmt.Sprint(fieldsOf(renamedRows{}), fieldsOf(new(int))), "[{n 23 -1 false}] []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
