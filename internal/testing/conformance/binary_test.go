package conformance

import (
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// The output is the same whether a column comes in binary or as text, so only this test notices a fall back to text.
func TestWhichColumnsComeInBinary(t *testing.T) {
	t.Parallel()
	const (
		always = "_bool numeric int2 int4 int8 oid uuid time timetz date timestamp daterange inet cidr macaddr macaddr8"
		zoned  = "timestamptz _timestamptz tstzrange _tstzrange"
		floats = "float4 float8 _float8 point lseg line circle box _box"
		never  = "bool _numeric text jsonb money _text path polygon"
	)
	types := strings.Fields(strings.Join([]string{always, zoned, floats, never, "bytea interval moment tstzmultirange"}, " "))
	var list []string
	for _, name := range types {
		list = append(list, "NULL::"+name+` AS "`+name+`"`)
	}
	sql := "SELECT " + strings.Join(list, ", ")

	eachDriver(t, func(t *testing.T, driver string) {
		dsn := pgtest.DSN(t, "timezone=America/New_York")
		tx, err := pgtest.Open(t, driver, dsn).BeginTx(ctx, nil)
		check(t, err)
		defer tx.Rollback()
		pgtest.Exec(t, tx, "CREATE DOMAIN moment AS timestamptz[]")
		asText := never
		if pgtest.Value[int](t, tx, "SELECT current_setting('server_version_num')::int") < 170000 {
			asText += " interval"
		}
		for _, step := range [][2]string{
			{"SELECT", ""}, {"SET extra_float_digits = 0", floats}, {"SET bytea_output = escape", "bytea"}, {"SET IntervalStyle = iso_8601", "interval"},
		} {
			pgtest.Exec(t, tx, step[0])
			asText += " " + step[1] + " "
			rows, err := source.Of(tx).Query(ctx, source.Query{SQL: sql, OwnSelect: true})
			check(t, err)
			for _, c := range rows.Result().Columns {
				pgtest.Equal(t, c.Name+" is binary after "+step[0], c.Binary, !strings.Contains(" "+asText, " "+c.Name+" "))
			}
			pgtest.Equal(t, "columns", len(rows.Result().Columns), len(types))
			for err == nil {
				_, err = rows.Next()
			}
			rows.Close()
		}
	})
}

func TestServerTextTakesNothingInBinary(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t, "timezone=America/New_York"), "pgtext_server_text=on")
		rows, err := source.Of(db).Query(ctx, source.Query{SQL: "SELECT now(), ARRAY[now()], 1.5::float8, 'x'::bytea, 1", OwnSelect: true})
		check(t, err)
		defer rows.Close()
		for _, c := range rows.Result().Columns {
			pgtest.Equal(t, c.Name+" is binary", c.Binary, false)
		}
	})
}

func TestNumbersOfAWideResultComeAsText(t *testing.T) {
	t.Parallel()
	eachDriver(t, func(t *testing.T, driver string) {
		db := pgtest.Open(t, driver, pgtest.DSN(t))
		for integers, want := range map[int]bool{98: true, 99: false} {
			sql := "SELECT current_date, 1.5" + strings.Repeat(", 1", integers)
			rows, err := source.Of(db).Query(ctx, source.Query{SQL: sql})
			check(t, err)
			for i, c := range rows.Result().Columns {
				pgtest.Equal(t, c.Type.Name+" is binary", c.Binary, want || i == 0)
			}
			check(t, source.Stop(rows))
			rows.Close()
		}
	})
}
