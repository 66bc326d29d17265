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
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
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

type section struct {
	name string
	run  func(*bench)
}

var sections = []section{
	{"export", (*bench).exports},
	{"tls", (*bench).overTLS},
	{"cpu", (*bench).againstBaseline},
	{"cells", (*bench).largeCells},
	{"json", (*bench).jsonLines},
	{"peers", (*bench).peers},
	{"shapes", (*bench).shapes},
	{"binary", (*bench).binary},
	{"wrapper", (*bench).wrapper},
	{"scan", (*bench).scanOverPgx},
	{"scan-pq", (*bench).scanOverPq},
	{"paths", (*bench).paths},
	{"rows", (*bench).rowsInGo},
	{"small", (*bench).small},
	{"limit", (*bench).limit},
	{"memory", (*bench).memory},
	{"workbook", (*bench).workbook},
	{"parquet", (*bench).parquet},
	{"parquet-memory", (*bench).parquetMemory},
	{"parquet-size", (*bench).parquetSize},
	{"compressed", (*bench).compressed},
	{"load", (*bench).load},
	{"staging", (*bench).staging},
	{"tables", (*bench).manyTables},
	{"queries", (*bench).manyQueries},
	{"partitions", (*bench).manyPartitions},
}

// Any error ends the run, so check panics with it, and main reports it once all that was made has been removed.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func main() {
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			log.Fatalf("unknown section %q", name)
		}
	}
	if known := slices.Concat(tables, shapeTables); len(chosen(known...)) == 0 {
		log.Fatalf("unknown table %q: want one of %v", *only, known)
	}
	defer func() {
		if value := recover(); value != nil {
			if _, ok := value.(failure); !ok {
				panic(value)
			}
			log.Fatal(value)
		}
	}()

	server := &pgserver.Server{DSN: os.Getenv("PGTEXT_BENCH_DSN")}
	if server.DSN == "" {
		server = must(pgserver.Start(0, map[string]string{"shared_buffers": "2GB", "ssl": "on"}, writeCertificate))
	}
	defer server.Close()
	b := &bench{dsn: dsn.With(server.DSN, "options", "-c TimeZone=America/New_York -c search_path=pgtext_bench")}
	b.conn = must(pgx.Connect(ctx, b.dsn))
	defer b.conn.Close(ctx)
	if b.exec("SELECT FROM pg_namespace WHERE nspname = 'pgtext_bench'") == 0 {
		b.exec(tablesSQL)
		b.exec("VACUUM (FREEZE, ANALYZE) timestamps, integers, events, orders, series, types")
	}
	b.postmaster = postmasterOf(int(b.conn.PgConn().PID()))
	fmt.Printf("%s, PostgreSQL %s, %d cores, -rounds %d. Ratios are medians (lower to upper quartile).\n",
		runtime.Version(), b.conn.PgConn().ParameterStatus("server_version"), runtime.NumCPU(), *rounds)
	for _, s := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			b.runSection(s)
		}
	}
}

// chosen returns those of the tables that -table allows.
func chosen(tables ...string) []string {
	return slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return *only != "" && table != *only })
}
