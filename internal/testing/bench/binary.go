//go:build unix

package main

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/column"
)

// binary asks, type by type, whether encoding on the client beats taking the server's text.
// It goes around the export, which asks for binary only where this has shown a gain.
func (b *bench) binary() {
	b.exec(placesSQL)
	defer b.exec("DROP TABLE places")
	b.exec("VACUUM (FREEZE) places")
	printHeader("Binary: how many times faster than the server's text, for three columns of one type", "type", "elapsed", "client and server CPU")
	for _, table := range []string{"types", "places"} {
		b.binaryIn(table)
	}
}

// placesSQL makes a table of the network and geometric types.
const placesSQL = `CREATE UNLOGGED TABLE places AS SELECT
	address AS inet, network(set_masklen(address, 24)) AS cidr,
	left(md5(i::text), 12)::macaddr AS macaddr, left(md5(i::text), 16)::macaddr8 AS macaddr8,
	a AS point, lseg(a, b), box(a, b), line(a, b), circle(a, 10 * random())
FROM (
	SELECT i, '10.0.0.0'::inet + (16e6 * random())::int8 AS address, point(random(), random()) AS a, point(random(), random()) AS b
	FROM generate_series(1, 100000) i OFFSET 0) r`

// binaryIn measures each column of a table whose columns are named after their types.
func (b *bench) binaryIn(table string) {
	columns := must(b.conn.Query(ctx, "SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum", table))
	for _, name := range must(pgx.CollectRows(columns, pgx.RowTo[string])) {
		read := func(format int16) *contender {
			encoder := column.Encoder{Type: column.TypeOfName(name), Binary: format == pgx.BinaryFormatCode}
			return enter(name, func() {
				rows := must(b.conn.Query(ctx, fmt.Sprintf(`SELECT %[1]q, %[1]q, %[1]q FROM %[2]s`, name, table), pgx.QueryResultFormats{format}))
				var buf []byte
				for rows.Next() {
					for _, raw := range rows.RawValues() {
						buf = must(encoder.Append(buf[:0], raw))
					}
				}
				check(rows.Err())
			})
		}
		binary, text := read(pgx.BinaryFormatCode), read(pgx.TextFormatCode)
		b.race(*rounds, binary, text)
		cpu := func(c *contender) float64 { return median(c.client) + median(c.server) }
		printRow(name, over(text, binary), fmt.Sprintf("%.2f", cpu(text)/cpu(binary)))
	}
}
