//go:build unix

package main

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
)

// parquet races Parquet files against the server's COPY as CSV, and against ADBC with pyarrow. All write to a file.
func (b *bench) parquet() error {
	dir, err := os.MkdirTemp("", "pgtext-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := sql.Open("pgtext", b.dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	arrow, err := b.startADBC()
	if err != nil {
		return err
	}
	defer arrow.Close()

	toFile := func(name string, write func(w io.Writer) error) *contender {
		return &contender{name: name, run: func() error {
			file, err := os.Create(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			return errors.Join(write(file), file.Close())
		}}
	}
	printHeader("Parquet: how many times faster than the server's COPY as CSV", "table", "tool", "speed", "MB", "ms: elapsed / client CPU / server CPU")
	for _, table := range []string{"events", "orders"} {
		copyTo := toFile("COPY as CSV", func(w io.Writer) error {
			buffered := bufio.NewWriterSize(w, 64<<10)
			_, err := b.conn.PgConn().CopyTo(ctx, buffered, "COPY "+table+" TO STDOUT (FORMAT csv)")
			return errors.Join(err, buffered.Flush())
		})
		ours := func(name string, jobs int) *contender {
			return toFile(name, func(w io.Writer) error {
				_, err := export.Table(ctx, w, db, export.Options{Format: parquet.Format}, export.TableSpec{Name: table, Jobs: jobs})
				return err
			})
		}
		all := []*contender{copyTo, arrow.export("parquet", table, filepath.Join(dir, "ADBC with pyarrow")), ours("one connection", 1), ours("two connections", 2)}
		if err := b.race(*rounds, all...); err != nil {
			return err
		}
		for _, c := range all {
			file, err := os.Stat(filepath.Join(dir, c.name))
			if err != nil {
				return err
			}
			fmt.Printf("| %s | %s | %v | %.1f | %.0f / %.0f / %.0f |\n", table, c.name, over(copyTo, c), float64(file.Size())/1e6,
				1e3*median(c.wall), 1e3*median(c.client), 1e3*median(c.server))
		}
	}
	return nil
}

// parquetMemory measures the command's peak resident memory on one connection.
func (b *bench) parquetMemory() error {
	command, remove, err := buildCommand()
	if err != nil {
		return err
	}
	defer remove()
	wide := make([]string, 1000)
	for i := range wide {
		wide[i] = fmt.Sprintf("%s AS c%d", []string{"id", "updated_at", "score", "account::text"}[i%4], i)
	}
	const megabyte = "SELECT string_agg(md5(i::text), '') FROM generate_series(1, 32768) i"

	printHeader("Parquet: the command's peak memory", "rows", "peak, MB", "file, MB")
	for _, c := range []struct{ name, query string }{
		{"5 million of events", "SELECT * FROM events" + strings.Repeat(" UNION ALL SELECT * FROM events", 4)},
		{"50 million of events", "SELECT * FROM events" + strings.Repeat(" UNION ALL SELECT * FROM events", 49)},
		{"1 million of orders", "SELECT * FROM orders"},
		{"50,000 of 1,000 columns", "SELECT " + strings.Join(wide, ", ") + " FROM events LIMIT 50000"},
		{"1,000 of 1 MB", "SELECT i || (" + megabyte + ") AS body FROM generate_series(1, 1000) i"},
	} {
		path := filepath.Join(filepath.Dir(command), "out.parquet")
		cmd := exec.CommandContext(ctx, command, "export", "-q", "-d", b.dsn, "-o", path, "-c", c.query)
		cmd.Stderr = os.Stderr
		peak, err := peakMemory(cmd)
		if err != nil {
			return err
		}
		file, err := os.Stat(path)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f | %.0f |\n", c.name, peak/1e6, float64(file.Size())/1e6)
		if peak > 150e6 {
			return errors.New("the peak is over 150 MB")
		}
	}
	return nil
}
