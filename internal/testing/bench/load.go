//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

// load races the command against zstd piped to psql. Each empties the table and fills it in one transaction.
// Only the command checks a hash.
func (b *bench) load() (err error) {
	dir, err := os.MkdirTemp("", "pgtext-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := filepath.Join(dir, "pgtext")
	if _, err := outputOf("go", "build", "-o", command, "github.com/pgtext/pgtext/cmd/pgtext"); err != nil {
		return err
	}
	if _, err := b.conn.Exec(ctx, "CREATE DATABASE pgtext_bench_load TEMPLATE template0"); err != nil {
		return err
	}
	defer func() {
		_, dropErr := b.conn.Exec(ctx, "DROP DATABASE pgtext_bench_load (FORCE)")
		err = errors.Join(err, dropErr)
	}()

	printHeader("Loading: the command beside zstd -dc piped to \\copy", "table", "times as long", "pgtext, ms", "pipe, ms")
	for _, table := range []string{"events", "orders"} {
		if *only == "" || table == *only {
			if err := b.raceLoad(command, table, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) raceLoad(command, table, dir string) error {
	target, psql := dsn.With(b.dsn, "dbname", "pgtext_bench_load"), filepath.Join(pgserver.BinDir(), "psql")
	file, manifest := filepath.Join(dir, table+".csv.zst"), filepath.Join(dir, table+".json")
	var columns string
	err := b.conn.QueryRow(ctx, `SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0`, table).Scan(&columns)
	if err == nil {
		_, err = outputOf(psql, "-Xq", "-d", target, "-c",
			fmt.Sprintf("SET client_min_messages = warning; CREATE SCHEMA IF NOT EXISTS pgtext_bench; CREATE TABLE %s (%s)", table, columns))
	}
	if err == nil {
		_, err = outputOf(command, "export", "--quiet", "-d", b.dsn, "-t", table, "-o", file, "--manifest", manifest)
	}
	if err != nil {
		return err
	}
	ours := &contender{name: "pgtext", run: func() error {
		_, err := outputOf(command, "load", "--quiet", "--truncate", "-d", target, manifest) // it checks the count of rows
		return err
	}}
	piped := &contender{name: "zstd | psql", run: func() error {
		_, err := outputOf("bash", "-o", "pipefail", "-c", `zstd -dc "$1" | "$2" -Xq1 -v ON_ERROR_STOP=1 -d "$3" -c "$4" -c "$5"`, "bash",
			file, psql, target, "TRUNCATE "+table, `\copy `+table+` FROM PSTDIN (FORMAT csv, HEADER)`)
		return err
	}}
	if err := b.race(max(1, *rounds/2), ours, piped); err != nil {
		return err
	}
	fmt.Printf("| %s | %v | %.0f | %.0f |\n", table, over(ours, piped), 1e3*median(ours.wall), 1e3*median(piped.wall))
	return nil
}
