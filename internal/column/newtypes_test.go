package column_test

import (
	"testing"

	"github.com/pgtext/pgtext/internal/column"
)

// The conformance tests compare every built-in type with the catalog, which has these only from PostgreSQL 19 on.
func TestTypesOfPostgreSQL19(t *testing.T) {
	for arrayOID, name := range map[uint32]string{6442: "oid8", 6491: "regdatabase"} {
		elem := column.TypeOfOID(arrayOID).Elem
		if elem == nil || elem != column.TypeOfName(name) || elem.Name != name || elem.HasBinary() {
			t.Errorf("type %d has the elements %+v, want %s as the server's text", arrayOID, elem, name)
		}
	}
}
