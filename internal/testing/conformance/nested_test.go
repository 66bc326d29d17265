package conformance

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// loadNested makes the table "nested" from n rows of "vals". It has an array of each type, and each range and
// multirange with its array. 315 rows have each shape with each kind of missing bound.
func loadNested(t *testing.T, o pgtest.Oracle, n int) {
	check(t, loadValues(o, n))
	o.Run(`
		CREATE FUNCTION shaped(i bigint, a anyelement, b anyelement) RETURNS anyarray LANGUAGE sql AS $$
			SELECT CASE i % 9
				WHEN 0 THEN (ARRAY[a])[2:1]
				WHEN 1 THEN ARRAY[a]
				WHEN 2 THEN ARRAY[a, NULL, b]
				WHEN 3 THEN ARRAY[[a, b, NULL], [b, a, a]]
				WHEN 4 THEN array_fill(a, '{2}', '{0}')
				WHEN 5 THEN array_fill(b, '{2,1,2}', '{1,-2147483648,2147483600}')
				WHEN 6 THEN array_fill(a, '{1,1,2,1,1,1}')
				WHEN 7 THEN ARRAY[a, b]
			END $$;
		CREATE DOMAIN moments AS timestamptz[];
		CREATE DOMAIN stay AS tstzrange`)

	inner, outer := []string{"row_number() OVER () AS i"}, []string{"i"}
	pair := func(name, value string) {
		inner = append(inner, fmt.Sprintf(`%s AS %s_a, lag(%[1]s) OVER () AS %[2]s_b`, value, name))
		outer = append(outer, fmt.Sprintf(`shaped(i, %s_a, %[1]s_b) AS %[1]s_array`, name))
	}
	for _, typ := range encodedTypes {
		pair(typ.name, strconv.Quote(typ.name))
	}
	pair("num", "float4::numeric")
	for _, r := range [][2]string{
		{"int4", "int4_%s / 2"}, {"int8", "int8_%s / 2"}, {"num", "num_%s"},
		{"date", "nullif(date_%s, '5874897-12-31')"}, {"ts", "timestamp_%s"}, {"tstz", "timestamptz_%s"},
	} {
		a, b := fmt.Sprintf(r[1], "a"), fmt.Sprintf(r[1], "b")
		bounds := `('{[],[),(],()}'::text[])[1 + i % 4]`
		one := fmt.Sprintf(`%srange(CASE WHEN i %% 5 > 0 THEN least(%s, %s) END, CASE WHEN i %% 7 > 0 THEN greatest(%[2]s, %[3]s) END, %s)`, r[0], a, b, bounds)
		point := func(v string) string { return fmt.Sprintf(`%srange(%s, %[2]s, %s)`, r[0], v, bounds) }
		many := fmt.Sprintf(`%smultirange(%s, %s)`, r[0], point(a), point(b))
		outer = append(outer, fmt.Sprintf(`%s AS %[4]s_range, shaped(i, %[1]s, %[2]s) AS %[4]s_ranges, `+
			`%[3]s AS %[4]s_multirange, shaped(i, %[3]s, multirange(%[1]s)) AS %[4]s_multiranges`, one, point(a), many, r[0]))
	}
	o.Run(fmt.Sprintf(`CREATE TABLE nested AS SELECT *, timestamptz_array::moments AS moments, tstz_range::stay AS stay
		FROM (SELECT %s FROM (SELECT %s FROM vals) v) n`, strings.Join(outer, ", "), strings.Join(inner, ", ")))
}

// A zone's abbreviation is the one way to get a quote, a backslash or a control byte into a range.
const oddZone = "<A\"B\\C\tD>5"

func TestArraysAndRangesMatchCopy(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York", "synchronize_seqscans=off")
	oracle := pgtest.NewOracle(t, dsn)
	loadNested(t, oracle, 315)
	const some = "SELECT * FROM nested LIMIT 63"

	eachDriver(t, func(t *testing.T, driver string) {
		db, want := pgtest.Open(t, driver, dsn), oracle.CSV("TABLE nested")
		agrees(t, "all shapes", db, "TABLE nested", want)
		pgtest.Same(t, "a table", exportedTable(t, db, export.Options{}, "nested"), want)
	})

	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn))
	compare := func(setting, options string, opts export.Options) {
		want, err := oracle.TryCopy(some, options)
		check(t, err)
		pgtest.Same(t, setting+" "+options, exportedAs(t, conn, opts, some), want)
	}
	for options, opts := range map[string]export.Options{
		`FORMAT text, DELIMITER ','`:           {Format: export.Text, Delimiter: ','},
		`FORMAT text, DELIMITER '"'`:           {Format: export.Text, Delimiter: '"'},
		`FORMAT csv, DELIMITER ';', NULL '{}'`: {Delimiter: ';', Null: new("{}")},
		`FORMAT csv, NULL 'empty'`:             {Null: new("empty")},
		`FORMAT csv, DELIMITER ':'`:            {Delimiter: ':'},
		`FORMAT csv, DELIMITER '\'`:            {Delimiter: '\\'},
		`FORMAT csv, FORCE_QUOTE *`:            {ForceQuoteAll: true},
		`FORMAT csv, QUOTE '{', ESCAPE '"'`:    {Quote: '{', Escape: '"'},
		`FORMAT csv, ESCAPE '1'`:               {Escape: '1'},
	} {
		compare("", options, opts)
	}
	settings := []string{"DateStyle = ISO"}
	for _, style := range dateStyles {
		settings = append(settings, "DateStyle = '"+style+"'")
	}
	for _, setting := range append(settings, "TimeZone = '"+oddZone+"'", "bytea_output = escape", "extra_float_digits = 0") {
		oracle.Run("SET " + setting)
		pgtest.Exec(t, conn, "SET "+setting)
		compare(setting, "FORMAT csv", export.Options{})
		compare(setting, `FORMAT csv, ESCAPE '\'`, export.Options{Escape: '\\'})
		compare(setting, "FORMAT text", export.Options{Format: export.Text})
	}
}

func TestEveryBuiltInTypeIsKnown(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgx", pgtest.DSN(t))
	rows, err := db.QueryContext(ctx, `
		SELECT t.oid::int8, t.typname, coalesce(e.oid, r.rngsubtype, m.rngtypid, 0)::int8
		FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid
			LEFT JOIN pg_range r ON r.rngtypid = t.oid LEFT JOIN pg_range m ON m.rngmultitypid = t.oid
		WHERE t.oid < 10000 AND coalesce(e.typtype, t.typtype) IN ('b', 'r', 'm')`)
	check(t, err)
	defer rows.Close()
	count := 0
	for ; rows.Next(); count++ {
		var oid, elem uint32
		var name string
		check(t, rows.Scan(&oid, &name, &elem))
		typ := column.TypeOfOID(oid)
		pgtest.Equal(t, fmt.Sprint("the name of type ", oid), typ.Name, name)
		pgtest.Equal(t, "the type named "+name, column.TypeOfName(strings.ToUpper(name)), typ)
		if elem != 0 {
			pgtest.Equal(t, "the type inside "+name, typ.Elem, column.TypeOfOID(elem))
		}
	}
	check(t, rows.Err())
	if count < 150 {
		t.Errorf("the catalog gave only %d types", count)
	}
}
