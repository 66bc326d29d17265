//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

var tables = []string{"timestamps", "integers", "events", "orders", "series"}

// A heat is one table's contenders.
type heat struct {
	table                                              string
	one, two, native, pq, pqQuery, floor, psql, copyTo *contender
	peers                                              []*contender // the other tools in the chart
}

func (h *heat) all() []*contender {
	return []*contender{h.native, h.one, h.copyTo, h.two, h.psql, h.pq, h.pqQuery, h.floor}
}

// ours returns the ways to export that the chart shows.
func (h *heat) ours() []*contender { return []*contender{h.pqQuery, h.one, h.two} }

// best returns the faster of the two that run the server's COPY.
func (h *heat) best() *contender {
	if median(h.psql.wall) < median(h.copyTo.wall) {
		return h.psql
	}
	return h.copyTo
}

func (b *bench) exports() error {
	heats, err := b.raceHeats(b.dsn, chosenTables(), (*heat).all)
	if err != nil {
		return err
	}
	printHeader("Export: how many times faster than the faster of \\copy and CopyTo",
		"table", "one connection", "two connections", "native pgx", "a table over pq", "a query over pq", "time over the floor's")
	for _, h := range heats {
		fmt.Printf("| %s | %v | %v | %v | %v | %v | %v |\n", h.table,
			over(h.best(), h.one), over(h.best(), h.two), over(h.best(), h.native), over(h.best(), h.pq), over(h.best(), h.pqQuery), over(h.one, h.floor))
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
	return nil
}

// overTLS is the export of one table again, with every connection encrypted.
func (b *bench) overTLS() error {
	heats, err := b.raceHeats(dsn.With(b.dsn, "sslmode", "require"), []string{"events"}, func(h *heat) []*contender {
		return []*contender{h.one, h.copyTo, h.two, h.psql, h.pq}
	})
	if err != nil {
		return err
	}
	h := heats[0]
	printHeader("Over TLS: how many times faster than the faster of \\copy and CopyTo", "table", "one connection", "two connections", "a table over pq")
	fmt.Printf("| %s | %v | %v | %v |\n", h.table, over(h.best(), h.one), over(h.best(), h.two), over(h.best(), h.pq))
	return nil
}

// chosenTables returns the tables, or the one that -table names.
func chosenTables() []string {
	if *only != "" {
		return []string{*only}
	}
	return tables
}

// clients are the connections that the contenders use.
type clients struct {
	dsn     string
	pgx, pq *sql.DB
	native  *pgx.Conn
}

func (b *bench) raceHeats(name string, tables []string, rivals func(*heat) []*contender) (heats []*heat, err error) {
	c := clients{dsn: name}
	if c.pgx, err = sql.Open("pgtext", name); err != nil {
		return nil, err
	}
	defer c.pgx.Close()
	if c.pq, err = sql.Open("pgtext-pq", name); err != nil {
		return nil, err
	}
	defer c.pq.Close()
	if c.native, err = pgx.Connect(ctx, name); err != nil {
		return nil, err
	}
	defer c.native.Close(ctx)
	for _, table := range tables {
		h, err := c.newHeat(table)
		if err == nil {
			err = b.race(*rounds, rivals(h)...)
		}
		if err != nil {
			return nil, err
		}
		heats = append(heats, h)
	}
	return heats, nil
}

// newHeat first checks that each of our outputs has COPY's lines.
func (c clients) newHeat(table string) (_ *heat, err error) {
	query := "SELECT * FROM " + table
	copyTo := func(w io.Writer) (export.Stats, error) {
		_, err := c.native.PgConn().CopyTo(ctx, w, "COPY "+table+" TO STDOUT (FORMAT csv)")
		return export.Stats{}, err
	}
	var want bytes.Buffer
	_, err = copyTo(&want)
	checked := func(name string, write func(io.Writer) (export.Stats, error)) *contender {
		var got bytes.Buffer
		if _, writeErr := write(&got); writeErr != nil || sumOfLines(got.Bytes()) != sumOfLines(want.Bytes()) {
			err = errors.Join(err, writeErr, fmt.Errorf("%s: the export of %s differs from COPY's", name, table))
		}
		return &contender{name: name, run: func() error { _, err := write(io.Discard); return err }}
	}
	ofTable := func(db *sql.DB, jobs int) func(io.Writer) (export.Stats, error) {
		return func(w io.Writer) (export.Stats, error) {
			return export.Table(ctx, w, db, export.Options{}, export.TableSpec{Name: table, Jobs: jobs})
		}
	}
	ofQuery := func(db *sql.DB) func(io.Writer) (export.Stats, error) {
		return func(w io.Writer) (export.Stats, error) { return export.Query(ctx, w, db, export.Options{}, query) }
	}
	psql := filepath.Join(pgserver.BinDir(), "psql")
	h := &heat{
		table: table,
		one:   checked("pgx, one connection", ofQuery(c.pgx)),
		two:   checked("pgx, two connections", ofTable(c.pgx, 2)),
		native: checked("native pgx", func(w io.Writer) (export.Stats, error) {
			return pgxexport.Query(ctx, w, c.native, export.Options{}, query)
		}),
		pq:      checked("a table over lib/pq", ofTable(c.pq, 1)),
		pqQuery: checked("a query over lib/pq", ofQuery(c.pq)),
		copyTo:  checked("pgx CopyTo", copyTo),
		floor:   &contender{name: "floor", run: func() error { return dropRows(c.pgx, query) }},
		psql: &contender{name: "psql \\copy", run: func() error {
			return exec.CommandContext(ctx, psql, "-Xq", "-d", c.dsn, "-c", `\copy `+table+` TO '/dev/null' (FORMAT csv)`).Run()
		}},
	}
	return h, err
}

var seed = maphash.MakeSeed()

// sumOfLines is the same for the same lines in any order.
func sumOfLines(text []byte) (sum uint64) {
	for line := range bytes.Lines(text) {
		sum += maphash.Bytes(seed, line)
	}
	return sum
}

// dropRows is the floor: it reads the rows as an export does, and does nothing with them.
func dropRows(db *sql.DB, query string) error {
	rows, err := source.Of(db).Query(ctx, source.Query{SQL: query})
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil {
		_, err = rows.Next()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
