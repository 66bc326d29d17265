//go:build go1.27

package pgxtext

import (
	"errors"
	"reflect"

	"github.com/jackc/pgx/v5/pgtype"
)

// On Go 1.27 stdlib sees through the Scanner that pgtype.Map.SQLScanner returns, by a way that only pgx's own packages
// can take. To do the same, this file reads the Scanner's private fields.

var mapScannerType = reflect.TypeOf(new(pgtype.Map).SQLScanner(new(int)))

// isMapScanner reports whether dest has come from Map.SQLScanner.
func isMapScanner(dest any) bool { return reflect.TypeOf(dest) == mapScannerType }

// canUnwrap proves that the fields hold the map and the destination that the Scanner was made of.
var canUnwrap = func() bool {
	types, dest := new(pgtype.Map), new(int)
	gotTypes, gotDest := readMapScanner(types.SQLScanner(dest))
	return gotTypes == types && gotDest == dest
}()

// Calling the Scanner is no fallback, since it guesses the column's type and can give another value than stdlib does.
var errCannotUnwrap = errors.New("pgtext: with this version of pgx, give Scan the destination itself, " +
	"which on Go 1.27 needs no pgtype.Map.SQLScanner around it")

// unwrapMapScanner returns the map and the destination that were given to Map.SQLScanner.
func unwrapMapScanner(scanner any) (*pgtype.Map, any, error) {
	if !canUnwrap {
		return nil, nil, errCannotUnwrap
	}
	types, dest := readMapScanner(scanner)
	return types, dest, nil
}

// readMapScanner finds the two fields by their types, so that their names and their order do not matter.
func readMapScanner(scanner any) (types *pgtype.Map, dest any) {
	value := reflect.Indirect(reflect.ValueOf(scanner))
	if value.Kind() != reflect.Struct || !value.CanAddr() {
		return nil, nil
	}
	for _, field := range value.Fields() {
		switch field.Type() {
		case reflect.TypeFor[*pgtype.Map]():
			types = *(**pgtype.Map)(field.Addr().UnsafePointer())
		case reflect.TypeFor[any]():
			dest = *(*any)(field.Addr().UnsafePointer())
		}
	}
	return types, dest
}
