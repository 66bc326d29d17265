//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/pgserver"
)

var tables = []string{"timestamps", "integers", "events", "orders"}

// A heat is one table's contenders.
type heat struct {
	table                         string
	one, two, floor, psql, copyTo *contender
}

func (h *heat) all() []*contender {
	return []*contender{h.one, h.two, h.floor, h.copyTo, h.psql}
}

// best returns the faster of the two that run the server's COPY.
func (h *heat) best() *contender {
	if median(h.psql.wall) < median(h.copyTo.wall) {
		return h.psql
	}
	return h.copyTo
}

func (b *bench) exports() error {
	dbs, closeAll, err := b.open("pgtext")
	if err != nil {
		return err
	}
	defer closeAll()
	var heats []*heat
	var rivals []*contender
	for _, table := range tables {
		if *only != "" && table != *only {
			continue
		}
		h, err := b.newHeat(table, dbs[0])
		if err != nil {
			return err
		}
		heats = append(heats, h)
		rivals = append(rivals, h.floor, h.one, h.copyTo, h.two, h.psql)
	}
	if len(heats) == 0 {
		return fmt.Errorf("there is no table %q", *only)
	}
	if err := b.race(2**rounds, rivals...); err != nil {
		return err
	}

	printHeader("Export: how many times faster than the faster of \\copy and CopyTo, and more",
		"table", "one connection", "two connections", "time over the floor's")
	for _, h := range heats {
		fmt.Printf("| %s | %v | %v | %v |\n", h.table,
			over(h.best(), h.one), over(h.best(), h.two), over(h.one, h.floor))
	}
	if len(heats) > 1 {
		fmt.Printf("\nTime of timestamps over integers: pgtext %v, \\copy %v\n", over(heats[0].one, heats[1].one), over(heats[0].psql, heats[1].psql))
	}
	columns := []string{""}
	for _, h := range heats {
		columns = append(columns, h.table)
	}
	printHeader("Median milliseconds: elapsed / client CPU / server CPU", columns...)
	for i, c := range heats[0].all() {
		fmt.Printf("| %s |", c.name)
		for _, h := range heats {
			c := h.all()[i]
			fmt.Printf(" %.0f / %.0f / %.0f |", 1e3*median(c.wall), 1e3*median(c.client), 1e3*median(c.server))
		}
		fmt.Println()
	}
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, drawChart(heats), 0o644)
}

// newHeat first checks that our output is COPY's.
func (b *bench) newHeat(table string, ours *sql.DB) (*heat, error) {
	query := "SELECT * FROM " + table
	one := func(w io.Writer) error { _, err := export.Query(ctx, w, ours, export.Options{}, query); return err }
	two := func(w io.Writer) error {
		_, err := export.Table(ctx, w, ours, export.Options{}, export.TableSpec{Name: table, Jobs: 2})
		return err
	}
	copyTo := func(w io.Writer) error {
		_, err := b.conn.PgConn().CopyTo(ctx, w, "COPY "+table+" TO STDOUT (FORMAT csv)")
		return err
	}
	var want, gotOne, gotTwo bytes.Buffer
	if err := errors.Join(copyTo(&want), one(&gotOne), two(&gotTwo)); err != nil {
		return nil, err
	}
	if !bytes.Equal(gotOne.Bytes(), want.Bytes()) || sumOfLines(gotTwo.Bytes()) != sumOfLines(want.Bytes()) {
		return nil, fmt.Errorf("the export of %s differs from COPY's", table)
	}

	discarding := func(name string, write func(io.Writer) error) *contender {
		return &contender{name: name, run: func() error { return write(io.Discard) }}
	}
	psql := filepath.Join(pgserver.BinDir(), "psql")
	return &heat{
		table: table, one: discarding("pgtext, one connection", one), two: discarding("pgtext, two connections", two),
		copyTo: discarding("pgx CopyTo", copyTo),
		floor:  &contender{name: "floor", run: func() error { return b.dropRows(query) }},
		psql: &contender{name: "psql \\copy", run: func() error {
			return exec.CommandContext(ctx, psql, "-Xq", "-d", b.dsn, "-c", `\copy `+table+` TO '/dev/null' (FORMAT csv)`).Run()
		}},
	}, nil
}

var seed = maphash.MakeSeed()

// sumOfLines is the same for the same lines in any order.
func sumOfLines(text []byte) (sum uint64) {
	for line := range bytes.Lines(text) {
		sum += maphash.Bytes(seed, line)
	}
	return sum
}

// dropRows is the floor: it reads the rows in the formats that an export asks for, and does nothing with them.
func (b *bench) dropRows(query string) error {
	formats := pgx.QueryResultFormatsByOID{}
	for _, oid := range []uint32{
		pgtype.BoolOID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float8OID, pgtype.UUIDOID,
		pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID,
	} {
		formats[oid] = pgx.BinaryFormatCode
	}
	rows, err := b.conn.Query(ctx, query, formats)
	if err != nil {
		return err
	}
	for rows.Next() {
	}
	return rows.Err()
}
