//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

// manyTables races a thousand small tables against pg_dump. Each contender connects anew and syncs what it writes.
func (b *bench) manyTables() error {
	const schema, count, rows = "pgtext_bench_many", 1000, 100
	drop, err := b.makeTables(schema, count, fmt.Sprintf(`
		CREATE TABLE %[1]s.t%%1$s (id int8 PRIMARY KEY, at timestamptz, note text);
		INSERT INTO %[1]s.t%%1$s SELECT g, to_timestamp(1.7e9 + g), md5(g::text) FROM generate_series(1, %d) g`, schema, rows))
	if err != nil {
		return err
	}
	defer drop()
	root, err := os.MkdirTemp("", "pgtext-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	runs := 0
	newPath := func() string { runs++; return filepath.Join(root, fmt.Sprint(runs)) }

	dump := func(name string, options ...string) *contender {
		return &contender{name: name, run: func() error {
			args := append([]string{"--data-only", "--schema", schema, "--dbname", b.dsn, "--file", newPath()}, options...)
			cmd := exec.CommandContext(ctx, filepath.Join(pgserver.BinDir(), "pg_dump"), args...)
			cmd.Stderr = os.Stderr
			return cmd.Run()
		}}
	}
	ours := func(driver string, jobs int) *contender {
		return &contender{name: fmt.Sprintf("%s, Jobs: %d", driver, jobs), run: func() error {
			dbs, closeAll, err := b.open(driver)
			if err != nil {
				return err
			}
			defer closeAll()
			dir := newPath()
			m, err := export.Tables(ctx, export.Files{Pattern: dir + "/{table}.csv", Manifest: dir + "/manifest.json"}, dbs[0],
				export.Options{}, export.TableSpec{Schema: schema, Jobs: jobs})
			return errors.Join(err, checkRows(m.Stats, count*rows))
		}}
	}
	oneFile, folder := dump("pg_dump, one file"), dump("pg_dump, a file for each table", "--format=directory", "--compress=0")
	all := []*contender{oneFile, folder, ours("pgtext", 1), ours("pgtext", 2), ours("pgtext-pq", 1)}
	if err := b.race(*rounds, all...); err != nil {
		return err
	}
	printHeader(fmt.Sprintf("%d tables of %d rows", count, rows), "", "ms: elapsed / client CPU / server CPU", "time over pg_dump's to one file", "to a file for each table")
	for _, c := range all {
		fmt.Printf("| %s | %.0f / %.0f / %.0f | %v | %v |\n", c.name,
			1e3*median(c.wall), 1e3*median(c.client), 1e3*median(c.server), over(c, oneFile), over(c, folder))
	}
	return nil
}

// makeTables makes a schema anew, and runs statements for each number up to count, which they take as %1$s.
// Each has a transaction of its own, since the server may have too few locks for all at once.
func (b *bench) makeTables(schema string, count int, statements string, first ...string) (drop func(), err error) {
	dropAll := fmt.Sprintf(`DO $$DECLARE t regclass; BEGIN
		FOR t IN SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('%[1]s') AND relkind = 'r' LOOP
			EXECUTE 'DROP TABLE ' || t; COMMIT;
		END LOOP;
		DROP SCHEMA IF EXISTS %[1]s CASCADE; END$$`, schema)
	loop := fmt.Sprintf("DO $$BEGIN FOR i IN 1..%d LOOP EXECUTE format($sql$%s$sql$, i); COMMIT; END LOOP; END$$", count, statements)
	for _, sql := range append(append([]string{dropAll, "CREATE SCHEMA " + schema}, first...), loop) {
		if _, err := b.conn.Exec(ctx, sql); err != nil {
			return nil, err
		}
	}
	return func() { _, _ = b.conn.Exec(ctx, dropAll) }, nil // the next run removes what is left
}

func checkRows(stats export.Stats, want int64) error {
	if stats.Rows != want {
		return fmt.Errorf("exported %d rows, not %d", stats.Rows, want)
	}
	return nil
}
