//go:build unix

// Command bench measures pgtext beside its peers, in turn, and prints Markdown tables of median ratios.
//
//	go run ./internal/testing/bench [-rounds N] [-chart FILE] [-baseline COMMAND] [-python PROGRAM] [SECTION...]
//
// With no section named it runs them all. It uses the server in PGTEXT_BENCH_DSN, where it keeps a schema
// pgtext_bench of 1 GB, or else a throwaway one. CPU time of the server is shown if that runs on this machine.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

//go:embed tables.sql
var tablesSQL string

var (
	rounds   = flag.Int("rounds", 9, "scales how often each contender runs")
	chart    = flag.String("chart", "", "write the peers section's chart to this SVG `file`")
	baseline = flag.String("baseline", "", "an earlier build of the `command`, which the cpu section needs")
	only     = flag.String("table", "", "measure the export of this table alone")
)

var ctx = context.Background()

// A bench is what the sections share.
type bench struct {
	dsn        string // in America/New_York, with the tables on the search path
	conn       *pgx.Conn
	postmaster int // 0 if the server is elsewhere
}

type section struct {
	name string
	run  func(*bench) error
}

var sections = []section{
	{"export", (*bench).exports},
	{"tls", (*bench).overTLS},
	{"cpu", (*bench).againstBaseline},
	{"cells", (*bench).largeCells},
	{"json", (*bench).jsonLines},
	{"peers", (*bench).peers},
	{"binary", (*bench).binary},
	{"wrapper", (*bench).wrapper},
	{"small", (*bench).small},
	{"memory", (*bench).memory},
	{"workbook", (*bench).workbook},
	{"parquet", (*bench).parquet},
	{"parquet-memory", (*bench).parquetMemory},
	{"compressed", (*bench).compressed},
	{"load", (*bench).load},
	{"tables", (*bench).manyTables},
	{"partitions", (*bench).manyPartitions},
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			return fmt.Errorf("unknown section %q", name)
		}
	}
	server := &pgserver.Server{DSN: os.Getenv("PGTEXT_BENCH_DSN")}
	var err error
	if server.DSN == "" {
		settings, remove, tlsErr := tlsSettings()
		if tlsErr != nil {
			return tlsErr
		}
		defer remove()
		settings["shared_buffers"] = "2GB"
		if server, err = pgserver.Start(0, settings); err != nil {
			return err
		}
	}
	defer server.Close()
	b := &bench{dsn: dsn.With(server.DSN, "options", "-c TimeZone=America/New_York -c search_path=pgtext_bench")}
	if b.conn, err = pgx.Connect(ctx, b.dsn); err != nil {
		return err
	}
	defer b.conn.Close(ctx)
	if err := b.createTables(); err != nil {
		return err
	}
	b.postmaster = postmasterOf(int(b.conn.PgConn().PID()))

	fmt.Printf("%s, PostgreSQL %s, %d cores, -rounds %d. Ratios are medians (lower to upper quartile).\n",
		runtime.Version(), b.conn.PgConn().ParameterStatus("server_version"), runtime.NumCPU(), *rounds)
	for _, s := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			if err := s.run(b); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (b *bench) createTables() error {
	var exist bool
	if err := b.conn.QueryRow(ctx, "SELECT to_regnamespace('pgtext_bench') IS NOT NULL").Scan(&exist); err != nil || exist {
		return err
	}
	if _, err := b.conn.Exec(ctx, tablesSQL); err != nil {
		return err
	}
	_, err := b.conn.Exec(ctx, "VACUUM (FREEZE, ANALYZE) timestamps, integers, events, orders, series, types")
	return err
}
