//go:build go1.27

package pgxtext

import (
	"database/sql"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// scanThroughMap returns what a new value of example's type holds after a Scan through Map.SQLScanner, or the error.
func scanThroughMap(t *testing.T, db *sql.DB, types *pgtype.Map, example any, value string) string {
	dest := reflect.New(reflect.TypeOf(example))
	if err := db.QueryRowContext(t.Context(), "SELECT "+value).Scan(types.SQLScanner(dest.Interface())); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%#v", dest.Elem())
}

func TestMapScannerGetsWhatTheBareDriverGives(t *testing.T) {
	type label string
	type pair struct{ A, B int32 }
	dsn := pgtest.DSN(t)
	bare := pgtest.Open(t, "pgx", dsn)
	pgtest.Exec(t, bare, "CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE pair AS (a int, b int)")
	// Only the Scanner's map knows the composite.
	types := pgtype.NewMap()
	int4, _ := types.TypeForOID(pgtype.Int4OID)
	types.RegisterType(&pgtype.Type{
		Name:  "pair",
		OID:   pgtest.Value[uint32](t, bare, "SELECT 'pair'::regtype::oid"),
		Codec: &pgtype.CompositeCodec{Fields: []pgtype.CompositeCodecField{{Name: "a", Type: int4}, {Name: "b", Type: int4}}},
	})
	typed := []any{[]int64{}, []label{}, []string{}, [][]int32{}, pgtype.Range[int32]{}, pair{}, time.Time{}, map[string]int{}}
	scalars := []any{"", int64(0), false, []byte{}}
	values := []string{
		"ARRAY[1, 2]", "'{{1},{2}}'::int[]", "ARRAY['a', 'b']", "NULL::int[]", "int4range(1, 5)", "(1, 2)::pair", `'{"a": 1}'::jsonb`,
		"to_timestamp(5)", "true", "7", "'ok'::mood", "'{ok}'::mood[]",
	}
	for setting, examples := range map[string][]any{
		"":                 append(scalars, typed...),
		"pgtext_mode=auto": append(scalars, typed...),
		"pgtext_mode=text": typed,
	} {
		db := pgtest.Open(t, "pgtext", dsn, setting)
		for _, example := range examples {
			for _, value := range values {
				what := fmt.Sprintf("%s into a %T with %q", value, example, setting)
				pgtest.Equal(t, what, scanThroughMap(t, db, types, example, value), scanThroughMap(t, bare, types, example, value))
			}
		}
		for _, dest := range []any{nil, (*[]int32)(nil)} {
			got := db.QueryRowContext(t.Context(), "SELECT 1").Scan(types.SQLScanner(dest))
			want := bare.QueryRowContext(t.Context(), "SELECT 1").Scan(types.SQLScanner(dest))
			pgtest.Fails(t, got, want.Error())
		}
	}
	text := pgtest.Open(t, "pgtext", dsn, "pgtext_mode=text")
	pgtest.Equal(t, "a string in Text mode", scanThroughMap(t, text, types, "", "true"), `"t"`)
}

func TestMapScannerFailsIfItCannotBeUnwrapped(t *testing.T) {
	pgtest.Equal(t, "the proof", canUnwrap, true)
	canUnwrap = false
	defer func() { canUnwrap = true }()
	for _, setting := range []string{"", "pgtext_mode=text"} {
		row := pgtest.Open(t, "pgtext", pgtest.DSN(t), setting).QueryRowContext(t.Context(), "SELECT ARRAY[1]")
		pgtest.Fails(t, row.Scan(pgtype.NewMap().SQLScanner(new([]int32))), "give Scan the destination itself")
	}
}
