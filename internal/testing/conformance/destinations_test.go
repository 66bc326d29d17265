package conformance

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type (
	namedString string
	namedInt    int16
	namedTime   time.Time
	// recorder is a Scanner that keeps what it is given.
	recorder struct{ Seen string }
)

func (r *recorder) Scan(src any) error { r.Seen = fmt.Sprintf("%T %v", src, src); return nil }

// The rows of the table of modes.
var (
	textDestinations = []any{
		"", []byte(nil), sql.RawBytes(nil), sql.NullString{}, sql.Null[string]{}, (*string)(nil), namedString(""), (*namedString)(nil),
	}
	convertedDestinations = []any{
		struct{ any }{}, recorder{}, (*recorder)(nil), int64(0), int8(0), uint32(0), namedInt(0), float32(0), float64(0), false,
		(*int)(nil), sql.NullInt64{}, sql.NullFloat64{}, sql.NullBool{}, sql.Null[int]{}, sql.Null[[]byte]{}, sql.Null[namedString]{}, sql.Null[any]{},
	}
	// scanners are those of the converted destinations that get the driver's value on Go 1.27 when no mode is given.
	scanners          = strings.Fields("conformance.recorder *conformance.recorder sql.NullInt64 sql.NullFloat64 sql.NullBool sql.Null[int]")
	typedDestinations = []any{
		time.Time{}, (*time.Time)(nil), namedTime{}, sql.NullTime{}, sql.Null[time.Time]{},
		[]int64(nil), []string(nil), []time.Time(nil), pgtype.Range[pgtype.Int4]{}, map[string]any(nil),
	}
)

// scanInto shows what a destination of the example's type holds after a Scan. struct{ any } stands for any.
func scanInto(ctx context.Context, db pgtest.Runner, example any, query string, args ...any) string {
	typ := reflect.TypeOf(example)
	if _, ok := example.(struct{ any }); ok {
		typ = reflect.TypeFor[any]()
	}
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return "query: " + err.Error()
	}
	defer rows.Close()
	dest := reflect.New(typ)
	if !rows.Next() {
		return fmt.Sprint("no row: ", rows.Err())
	}
	if rows.Scan(dest.Interface()) != nil {
		return "scan error"
	}
	for dest.Kind() == reflect.Pointer && !dest.IsNil() {
		dest = dest.Elem()
	}
	if t, ok := reflect.TypeAssert[namedTime](dest); ok {
		return fmt.Sprintf("%#v", time.Time(t))
	}
	return fmt.Sprintf("%#v", dest.Interface())
}

func TestEachDestinationGetsWhatItsModePromises(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run(sampleTypes)
	// What database/sql makes of a string is found by scanning the server's text, as a text column, on the bare driver.
	asString := pgtest.Open(t, "pgx", dsn)
	eachDriver(t, func(t *testing.T, driver string) {
		bare, wrapped := pgtest.Open(t, bareName[driver], dsn), pgtest.Open(t, driver, dsn)
		for _, sample := range samples {
			query := "SELECT " + sample
			result := oracle.ExecParams(ctx, query, nil, nil, nil, nil).Read()
			check(t, result.Err)
			var text any
			if raw := result.Rows[0][0]; raw != nil {
				text = string(raw)
			}
			for row, examples := range [][]any{textDestinations, convertedDestinations, typedDestinations} {
				if row == 2 && text == nil {
					examples = examples[:5] // for NULL into a type that does not fit, pgx tries its codecs in random order
				}
				for _, example := range examples {
					asBare, asText := scanInto(ctx, bare, example, query), scanInto(ctx, asString, example, "SELECT $1::text", text)
					if strings.HasSuffix(sample, "::bytea") {
						asText = asBare
					}
					for _, mode := range modes() {
						want := asBare
						if mode == pgtext.Text && (row < 2 || !go127) || mode == pgtext.Auto && row == 0 {
							want = asText
							if _, raw := example.(sql.RawBytes); raw && text == "" && go127 {
								want = "sql.RawBytes{}" // from a string, database/sql makes it nil
							}
						}
						if got := scanInto(pgtext.ContextWithMode(ctx, mode), wrapped, example, query); got != want {
							t.Errorf("%s into %T in %v mode: got %s, want %s", sample, example, mode, got, want)
						}
						if mode != pgtext.Text {
							continue
						}
						if go127 && slices.Contains(scanners, fmt.Sprintf("%T", example)) {
							want = asBare
						}
						if got := scanInto(ctx, wrapped, example, query); got != want {
							t.Errorf("%s into %T with no mode given: got %s, want %s", sample, example, got, want)
						}
					}
				}
			}
		}
	})
}

func TestByteValuesHandTextOverAsBytes(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t), "pgtext_values=bytes")
		for _, c := range []struct {
			example     any
			value, want string
		}{
			{sql.RawBytes(nil), "''", "sql.RawBytes{}"},
			{sql.RawBytes(nil), "NULL", "sql.RawBytes(nil)"},
			{struct{ any }{}, "true", "[]byte{0x74}"},
			{recorder{}, "7", `conformance.recorder{Seen:"[]uint8 [55]"}`},
			{json.RawMessage(nil), "1::numeric", fmt.Sprintf("%#v", json.RawMessage("1"))},
			{0, "7", "7"},
		} {
			pgtest.Equal(t, c.value, scanInto(ctx, db, c.example, "SELECT "+c.value), c.want)
		}
	})
}

func TestScanTypeTellsTheTruth(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		for _, setting := range []string{"", "pgtext_values=bytes"} {
			rows, err := pgtest.Open(t, driver, pgtest.DSN(t), setting).QueryContext(ctx, `SELECT 1, now(), '\x00'::bytea, '{}'::json`)
			check(t, err)
			defer rows.Close()
			types, err := rows.ColumnTypes()
			check(t, err)
			values := make([]any, 4)
			rows.Next()
			check(t, rows.Scan(&values[0], &values[1], &values[2], &values[3]))
			for i, c := range types {
				pgtest.Equal(t, c.DatabaseTypeName(), c.ScanType(), reflect.TypeOf(values[i]))
			}
			check(t, rows.Err())
		}
	})
}

func TestWidestRowMatchesCopy(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	var columns []string
	for i := range 1600 {
		columns = append(columns, fmt.Sprintf([]string{"g * %d", "to_timestamp(g * %d.5)", "repeat('x,', g * %d %% 200)", "g / %d.1::float8"}[i%4]+" AS c%[1]d", i))
	}
	query := "SELECT " + strings.Join(columns, ", ") + " FROM generate_series(1, 3) g"
	want := pgtest.NewOracle(t, dsn).CSV(query)
	eachDriver(t, func(t *testing.T, driver string) {
		agrees(t, "strings", pgtest.Open(t, driver, dsn), query, want)
		agrees(t, "bytes", pgtest.Open(t, driver, dsn, "pgtext_values=bytes"), query, want)
	})
}

func TestColumnThatBecomesTextBehindACachedDescriptionIsStillRight(t *testing.T) {
	t.Parallel()
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", pgtest.DSN(t), "default_query_exec_mode=cache_describe"))
	for _, statement := range []string{"CREATE TABLE t AS SELECT 5 AS n", "ALTER TABLE t ALTER n TYPE text"} {
		pgtest.Exec(t, conn, statement)
		agrees(t, statement, conn, "TABLE t", "5\n")
	}
}
