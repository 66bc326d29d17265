//go:build unix

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// jsonLines races the JSONLines format against the server's row_to_json, and against what a Go program does without either.
func (b *bench) jsonLines() {
	db, bare := b.open("pgtext"), b.open("pgx")
	printHeader("JSON Lines: how many times faster the export is", "table",
		"than the faster of row_to_json and its COPY", "than a Scan loop with encoding/json", "than our CSV", timesHeader)
	for _, table := range chosen(tables...) {
		query, serverQuery := "SELECT * FROM "+table, "SELECT row_to_json("+table+".*) FROM "+table
		asJSON := func(w io.Writer) { must(export.Query(ctx, w, db, export.Options{Format: export.JSONLines}, query)) }
		byServer := func(w io.Writer) { b.writeRawLines(w, serverQuery) }
		if !bytes.Equal(outputOf(asJSON), outputOf(byServer)) {
			check(fmt.Errorf("the export of %s differs from row_to_json's", table))
		}

		ours, selected := enter("pgtext", func() { asJSON(io.Discard) }), enter("row_to_json", func() { byServer(io.Discard) })
		copied := enter("its COPY", func() { must(b.conn.PgConn().CopyTo(ctx, io.Discard, "COPY ("+serverQuery+") TO STDOUT")) })
		csv := enter("pgtext's CSV", func() { must(export.Query(ctx, io.Discard, db, export.Options{}, query)) })
		loop := enter("the Scan loop", func() { jsonLoop(bare, query) })
		b.race(*rounds, selected, ours, copied, csv, loop)
		printRow(table, over(faster(copied, selected), ours), over(loop, ours), over(csv, ours), ours.times())
	}
}

// writeRawLines writes the text of a query's one column as lines, without decoding it.
func (b *bench) writeRawLines(w io.Writer, query string) {
	out := bufio.NewWriterSize(w, 64<<10)
	result := b.conn.PgConn().ExecParams(ctx, query, nil, nil, nil, nil)
	for result.NextRow() {
		_, _ = out.Write(result.Values()[0]) // Flush returns any error
		_ = out.WriteByte('\n')
	}
	must(result.Close())
	check(out.Flush())
}

// jsonLoop is the usual way to make JSON of any query with database/sql. Its output is not row_to_json's.
func jsonLoop(db *sql.DB, query string) {
	encoder, object := json.NewEncoder(io.Discard), map[string]any{}
	scanAll(db, query, func(names []string, values []any) {
		for i, name := range names {
			object[name] = values[i]
		}
		check(encoder.Encode(object))
	})
}
