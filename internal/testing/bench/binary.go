//go:build unix

package main

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/column"
)

// binary asks, type by type, whether encoding on the client beats taking the server's text.
// It goes around the export, which asks for binary only where this has shown a gain. On the machine that
// docs/performance.md describes, uuid gives 1.40, numeric 0.86, time 1.37, interval 4.00, bytea 1.58 and float8 1.57.
func (b *bench) binary() {
	printHeader("Binary: how many times faster than the server's text, for three columns of one type", "type", "elapsed", "client and server CPU")
	for _, name := range []string{"uuid", "numeric", "time", "interval", "bytea", "float8"} {
		read := func(format int16) *contender {
			encoder := column.Encoder{Type: column.TypeOfName(name), Binary: format == pgx.BinaryFormatCode}
			return enter(name, func() {
				rows := must(b.conn.Query(ctx, fmt.Sprintf(`SELECT %[1]q, %[1]q, %[1]q FROM types`, name), pgx.QueryResultFormats{format}))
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
