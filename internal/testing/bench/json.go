//go:build unix

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/pgtext/pgtext/export"
)

// jsonLines races the JSONLines format against the server's row_to_json, and against what a Go program does without either.
func (b *bench) jsonLines() error {
	dbs, closeAll, err := b.open("pgtext", "pgx")
	if err != nil {
		return err
	}
	defer closeAll()
	printHeader("JSON Lines: how many times faster the export is, and its median milliseconds", "table",
		"than the faster of row_to_json and its COPY", "than a Scan loop with encoding/json", "than our CSV", "elapsed / client CPU")
	for _, table := range chosenTables() {
		query, serverQuery := "SELECT * FROM "+table, "SELECT row_to_json("+table+".*) FROM "+table
		exportAs := func(format export.Format, w io.Writer) error {
			_, err := export.Query(ctx, w, dbs[0], export.Options{Format: format}, query)
			return err
		}
		var got, want bytes.Buffer
		if err := errors.Join(exportAs(export.JSONLines, &got), b.writeRawLines(&want, serverQuery)); err != nil {
			return err
		}
		if !bytes.Equal(got.Bytes(), want.Bytes()) {
			return fmt.Errorf("the export of %s differs from row_to_json's", table)
		}

		ours := &contender{name: "pgtext", run: func() error { return exportAs(export.JSONLines, io.Discard) }}
		csv := &contender{name: "pgtext's CSV", run: func() error { return exportAs(export.CSV, io.Discard) }}
		loop := &contender{name: "the Scan loop", run: func() error { return jsonLoop(dbs[1], query) }}
		selected := &contender{name: "row_to_json", run: func() error { return b.writeRawLines(io.Discard, serverQuery) }}
		copied := &contender{name: "COPY of row_to_json", run: func() error {
			_, err := b.conn.PgConn().CopyTo(ctx, io.Discard, "COPY ("+serverQuery+") TO STDOUT")
			return err
		}}
		if err := b.race(*rounds, selected, ours, copied, csv, loop); err != nil {
			return err
		}
		server := selected
		if median(copied.wall) < median(selected.wall) {
			server = copied
		}
		fmt.Printf("| %s | %v | %v | %v | %.0f / %.0f |\n", table,
			over(server, ours), over(loop, ours), over(csv, ours), 1e3*median(ours.wall), 1e3*median(ours.client))
	}
	return nil
}

// writeRawLines writes the text of a query's one column as lines, without decoding it.
func (b *bench) writeRawLines(w io.Writer, query string) error {
	out := bufio.NewWriterSize(w, 64<<10)
	result := b.conn.PgConn().ExecParams(ctx, query, nil, nil, nil, nil)
	for result.NextRow() {
		_, _ = out.Write(result.Values()[0]) // Flush returns any error
		_ = out.WriteByte('\n')
	}
	_, err := result.Close()
	return errors.Join(err, out.Flush())
}

// jsonLoop is the usual way to make JSON of any query with database/sql. Its output is not row_to_json's.
func jsonLoop(db *sql.DB, query string) error {
	rows, err := db.QueryContext(ctx, query+" LIMIT 0")
	if err != nil {
		return err
	}
	names, err := rows.Columns()
	if err = errors.Join(err, rows.Close()); err != nil {
		return err
	}
	encoder, object := json.NewEncoder(io.Discard), map[string]any{}
	return scanAll(db, query, func(values []any) error {
		for i, name := range names {
			object[name] = values[i]
		}
		return encoder.Encode(object)
	})
}
