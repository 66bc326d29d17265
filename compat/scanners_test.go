package compat

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/hstore"
	"gorm.io/gorm"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// These Scanners are written as applications write them, for the values of the bare drivers.
type (
	document map[string]any
	optional struct {
		Time  time.Time
		Valid bool
	}
	status string
	// nullable is how ent scans an optional field whose type is a Scanner.
	nullable struct {
		sql.Scanner
		Valid bool
	}
)

func (d *document) Scan(v any) error {
	b, ok := v.([]byte)
	if !ok {
		return fmt.Errorf("a document cannot be a %T", v)
	}
	return json.Unmarshal(b, d)
}

func (o *optional) Scan(v any) error { o.Time, o.Valid = v.(time.Time); return nil }

func (s *status) Scan(v any) error { *s = status(fmt.Sprintf("%T %[1]s", v)); return nil }

func (n *nullable) Scan(v any) error {
	if n.Valid = v != nil; !n.Valid {
		return nil
	}
	return n.Scanner.Scan(v)
}

// scansAsBare scans a row with and without pgtext, into what dests returns, and wants the same from both.
func scansAsBare(t *testing.T, s setup, query string, dests func() []any) {
	t.Helper()
	want, got := dests(), dests()
	check(t, pgtest.Open(t, s.bareDriver(), s.bareDSN).QueryRowContext(ctx, query).Scan(want...))
	check(t, s.QueryRowContext(ctx, query).Scan(got...))
	for i, empty := range dests() {
		if !reflect.DeepEqual(got[i], want[i]) || reflect.DeepEqual(got[i], empty) {
			t.Errorf("column %d: got %#v, want %#v, and not the zero value", i, got[i], want[i])
		}
	}
}

func TestHandWrittenScannersGetTheDriversValues(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		scansAsBare(t, s, `SELECT '{"a": 1}'::jsonb, to_timestamp(5), to_timestamp(6)`, func() []any {
			return []any{new(document), new(optional), new(gorm.DeletedAt)}
		})
	})
}

func TestSqlcStyleScanGetsTheDriversValues(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		pgtest.Exec(t, s, "CREATE TYPE status AS ENUM ('open')")
		const query = `SELECT 7::int8, 'Ann', 'open'::status, to_timestamp(5), date '2024-07-01', 3, true, 1.1::float4, 1.50,
			'{"a": 1}'::jsonb, '\x00ff'::bytea, ARRAY['a b', 'c'], ARRAY[1, 2]::int8[]`
		scansAsBare(t, s, query, func() []any {
			return []any{
				new(int64), new(string), new(status), new(time.Time), new(sql.NullTime), new(sql.NullInt32), new(sql.NullBool),
				new(sql.NullFloat64), new(sql.NullString), new(json.RawMessage), new([]byte), pq.Array(new([]string)), pq.Array(new([]int64)),
			}
		})
	})
}

func TestEntStyleScanGetsTheDriversValues(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		const query = `SELECT 7::int8, 'Ann', to_timestamp(5), true, 2.5::float8, '{"a": 1}'::jsonb, '{"b": 2}'::jsonb, to_timestamp(6)`
		scansAsBare(t, s, query, func() []any {
			return []any{
				new(sql.NullInt64), new(sql.NullString), new(sql.NullTime), new(sql.NullBool), new(sql.NullFloat64), new([]byte),
				&nullable{Scanner: new(document)}, &nullable{Scanner: new(optional)},
			}
		})
	})
}

func TestHstoreScansOverLibPq(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		if s.driver == "pgtext-pq" { // it panics on the bare pgx too
			pgtest.Exec(t, s, "CREATE EXTENSION IF NOT EXISTS hstore")
			schema := pgtest.Value[string](t, s, "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'hstore'")
			scansAsBare(t, s, "SELECT 'a => 1, b => NULL'::"+schema+".hstore", func() []any { return []any{new(hstore.Hstore)} })
		}
	})
}
