package export_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func doNothing(*export.Row) error { return nil }

func TestEachGivesTheTagOfAStatementWithoutAResult(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run("CREATE TABLE three AS " + threeRows)
		const update = "UPDATE three SET n = 0 WHERE n > $1"
		_, err := export.Each(ctx, db, export.Options{}, doNothing, update, 1)
		pgtest.Fails(t, err, "read-only")

		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		defer tx.Rollback()
		result, err := export.Each(ctx, tx, export.Options{}, doNothing, update, 1)
		check(t, err)
		pgtest.Equal(t, "the tag", result.Tag.String(), "UPDATE 2")
		pgtest.Equal(t, "it has no columns", result.Columns == nil, true)
		check(t, tx.Commit())
		pgtest.Equal(t, "the table", oracle.CSV("SELECT sum(n) FROM three"), "1\n")
	})
}

func TestEachTakesTheOptionsThatNeedNoOutput(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		var seen []string
		var progress export.Progress
		opts := export.Options{
			Headers:  map[string]string{"due": "Fällig"},
			Progress: func(p export.Progress) { progress = p },
			Edit: func(row *export.Row) error {
				pgtest.Equal(t, "the name in Edit", row.Columns()[1].Name, "due")
				return editThreeRows(row)
			},
		}
		result, err := export.Each(ctx, db, opts, func(row *export.Row) error {
			seen = append(seen, fmt.Sprintf("%s=%s", row.Columns()[1].Name, row.Text(1)))
			return nil
		}, threeRows)
		check(t, err)
		pgtest.Equal(t, "the rows", fmt.Sprint(seen), "[Fällig=2024-07-31 Fällig=2025-08-02]")
		pgtest.Equal(t, "the columns", fmt.Sprint(result.Columns), "[{n integer} {Fällig date} {total numeric}]")
		pgtest.Equal(t, "the counts", fmt.Sprint(result.Rows, progress.Rows), "2 2")

		result, err = export.Each(ctx, db, export.Options{FailIfEmpty: true}, doNothing, "SELECT 1 AS n WHERE false")
		pgtest.Equal(t, "ErrEmpty", errors.Is(err, export.ErrEmpty), true)
		pgtest.Equal(t, "its columns", fmt.Sprint(result.Columns), "[{n integer}]")
	})
}

func TestEachSurvivesAStatementOnItsOwnTx(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		defer tx.Rollback()
		var sum, innerFailures int
		result, err := export.Each(ctx, tx, export.Options{}, func(row *export.Row) error {
			var n, inner int
			if err := tx.QueryRowContext(ctx, "SELECT -1").Scan(&inner); err != nil {
				innerFailures++
			} else if inner != -1 {
				t.Errorf("the inner query got %d, which is a row of the outer one", inner)
			}
			err := row.Scan(0, &n)
			sum += n
			return err
		}, "SELECT generate_series(1, 20000)")
		// The connection is busy, so one of the two must fail. The outer one is either whole or an error.
		if err == nil && (result.Rows != 20000 || sum != 20000*20001/2 || innerFailures == 0) {
			t.Errorf("no error, with %d rows that add up to %d, and %d inner failures", result.Rows, sum, innerFailures)
		}
	})
}

type status string

func TestRowScanConvertsAsDatabaseSQLDoes(t *testing.T) {
	day := time.Date(2024, 7, 31, 0, 0, 0, 0, time.UTC)
	cases := []struct {
		sql  string
		want any  // the destination is a pointer to its type
		fail bool // in place of giving want
	}{
		{sql: "7", want: int8(7)},
		{sql: "7", want: uint64(7)},
		{sql: "7", want: "7"},
		{sql: "7", want: new(7.0)},
		{sql: "7", want: sql.NullInt32{Int32: 7, Valid: true}},
		{sql: "300", want: int8(0), fail: true},
		{sql: "1.5", want: 1.5},
		{sql: "1.5", want: 0, fail: true},
		{sql: "1.1::float4", want: float32(1.1)},
		{sql: "1e15::float8", want: "1e+15"},
		{sql: "true", want: true},
		{sql: "true", want: status("t")},
		{sql: "''", want: []byte{}},
		{sql: "''", want: sql.NullString{Valid: true}},
		{sql: `'\x00ff'::bytea`, want: []byte{0, 255}},
		{sql: `'{"a": 1}'::jsonb`, want: json.RawMessage(`{"a": 1}`)},
		{sql: "'{1,2}'::int[]", want: pq.Int64Array{1, 2}},
		{sql: "'{1,2}'::int[]", want: []int{}, fail: true},
		{sql: "date '2024-07-31'", want: day},
		{sql: "date '2024-07-31'", want: sql.NullTime{Time: day, Valid: true}},
		{sql: "date '2024-07-31'", want: "2024-07-31"},
		{sql: "date 'infinity'", want: day, fail: true},
		{sql: "'soon'", want: day, fail: true},
		{sql: "NULL::int", want: (*int)(nil)},
		{sql: "NULL::int", want: []byte(nil)},
		{sql: "NULL::int", want: sql.RawBytes(nil)},
		{sql: "NULL::int", want: sql.NullInt64{}},
		{sql: "NULL::int", want: 0, fail: true},
		{sql: "NULL::text", want: "", fail: true},
	}
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		var list []string
		for _, c := range cases {
			list = append(list, c.sql)
		}
		result, err := export.Each(ctx, db, export.Options{}, func(row *export.Row) error {
			for i, c := range cases {
				dest := reflect.New(reflect.TypeOf(c.want))
				err := row.Scan(i, dest.Interface())
				if _, failed := errors.AsType[*export.ValueError](err); failed != c.fail || !c.fail && !reflect.DeepEqual(dest.Elem().Interface(), c.want) {
					t.Errorf("%s into a %T: got %v and %v", c.sql, c.want, dest.Elem(), err)
				}
			}
			pgtest.Fails(t, row.Scan(0, 7), "not a pointer")
			pgtest.Fails(t, row.Scan(0, (*int)(nil)), "is nil")
			pgtest.Fails(t, row.Scan(-1, new(int)), "no column -1")
			return nil
		}, "SELECT "+strings.Join(list, ", "))
		check(t, err)
		pgtest.Equal(t, "rows", result.Rows, 1)
	})
}

func TestARowGoesToSlogAsAGroup(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		var out strings.Builder
		logger := slog.New(slog.NewJSONHandler(&out, nil))
		opts := export.Options{Headers: map[string]string{"password": "Kennwort"}}
		_, err := export.Each(ctx, db, opts, func(row *export.Row) error {
			logger.Info("seen", "row", row)
			return nil
		}, `SELECT date '2024-07-31' AS due, '' AS note, NULL AS nothing, 'hunter2' AS password,
			'host=db1 password=hunter2' AS dsn, 'host=db1 password=hunter2'::bytea AS blob`)
		check(t, err)
		_, group, _ := strings.Cut(out.String(), `"row":`)
		const want = `{"due":"2024-07-31","note":"","nothing":null,"Kennwort":"{redacted}","dsn":"{redacted}","blob":"{redacted}"}}` + "\n"
		pgtest.Equal(t, "the group", group, want)
	})
}
