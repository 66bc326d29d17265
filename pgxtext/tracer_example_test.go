package pgxtext_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

// A queryCounter stands for a tracer that the program has already, such as otelpgx.
type queryCounter struct{ queries int }

func (c *queryCounter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.queries++
	return ctx
}

func (*queryCounter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func ExampleNewTracer() {
	steady := func(_ []string, a slog.Attr) slog.Attr { // drops what differs from run to run
		switch a.Key {
		case slog.TimeKey, "duration", "conn_id", "pid":
			return slog.Attr{}
		}
		return a
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: steady}))

	config, err := pgxpool.ParseConfig(pgtest.ServerDSN())
	if err != nil {
		log.Fatal(err)
	}
	counter := new(queryCounter)
	config.ConnConfig.Tracer = multitracer.New(counter, pgxtext.NewTracer(logger, pgtext.LogArgs()))
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	defer pool.Close()

	_, _ = pool.Exec(context.Background(), "SELECT 1 / $1", 0)
	fmt.Println(counter.queries)
	// Output:
	// level=INFO msg=statement sql="SELECT 1 / $1" rows=0 sqlstate=22012 condition=division_by_zero error="server error" args=['0'] replay="SELECT 1 / '0';"
	// 1
}
