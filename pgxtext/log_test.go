package pgxtext_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
)

// A writeCounter counts round trips, each of which starts with one write.
type writeCounter struct {
	net.Conn
	writes *int
}

func (c writeCounter) Write(p []byte) (int, error) { *c.writes++; return c.Conn.Write(p) }

func TestNewCommentCostsTheLogNoRoundTrip(t *testing.T) {
	t.Parallel()
	logger := slog.New(slog.NewJSONHandler(io.Discard, nil))
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec"} {
		roundTrips := func(tracer pgx.QueryTracer, wrapped *slog.Logger) (writes int) {
			config, err := pgx.ParseConfig(pgtest.With(pgtest.ServerDSN(), "default_query_exec_mode="+mode))
			pgtest.Check(t, err)
			dial := config.DialFunc
			config.Tracer, config.DialFunc = tracer, func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dial(ctx, network, address)
				return writeCounter{conn, &writes}, err
			}
			conn := pgtest.Conn(t, pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config), pgtext.WithLogger(wrapped, pgtext.LogArgs())))))
			for i := range 6 {
				pgtest.Exec(t, conn, fmt.Sprintf("/* %d */ SELECT $1::int /*traceparent='%d'*/", i, i), i)
				if i == 0 {
					writes = 0
				}
			}
			return writes
		}
		want := roundTrips(nil, nil)
		pgtest.Equal(t, mode+": through the wrapper", roundTrips(nil, logger), want)
		pgtest.Equal(t, mode+": through the tracer", roundTrips(pgxtext.NewTracer(logger, pgtext.LogArgs()), nil), want)
	}
}
