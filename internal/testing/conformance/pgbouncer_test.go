//go:build pgbouncer

package conformance

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// startPgBouncer runs one on loopback in transaction mode, with two connections to the test's server.
func startPgBouncer(t *testing.T) (dsn string) {
	server, err := pgconn.ParseConfig(pgtest.ServerDSN())
	check(t, err)
	target := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", server.Host, server.Port, server.Database, server.User)
	if server.Password != "" {
		target += " password='" + server.Password + "'"
	}
	dsn, wait, err := pgserver.StartPgBouncer(t.Context(), t.TempDir(), target)
	check(t, err)
	t.Cleanup(wait)
	return dsn
}

// Between two round trips the pooler gives the server's connection to other clients, who replace its unnamed statement.
func TestEveryKindOfExportBehindPgBouncer(t *testing.T) {
	t.Parallel()
	pooled := startPgBouncer(t)
	dbs := []*sql.DB{pgtest.Open(t, "pgtext-pq", pooled, "binary_parameters=yes")}
	for _, mode := range []string{"cache_describe", "exec", "simple_protocol"} {
		config, err := pgx.ParseConfig(pgtest.With(pooled, "default_query_exec_mode="+mode))
		check(t, err)
		for _, config.MaxProtocolMessageBodyLen = range []int{0, 1 << 20} { // with a limit, pgx reads the rows
			dbs = append(dbs, pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(stdlib.GetConnector(*config)))))
		}
	}
	var clients sync.WaitGroup
	for i, db := range dbs {
		query := fmt.Sprintf("SELECT %d AS client, ROW($1::int) AS r", i)
		files := export.Files{Pattern: filepath.Join(t.TempDir(), "rows.csv")}
		clients.Go(func() {
			for range 20 {
				var out strings.Builder
				_, csvErr := export.Query(ctx, &out, db, export.Options{}, query, 7)
				_, jsonErr := export.Query(ctx, &out, db, jsonLines, query, 7)
				pgtest.Equal(t, fmt.Sprint("the errors of client ", i), errors.Join(csvErr, jsonErr), nil)
				pgtest.Equal(t, "CSV and JSON", out.String(), fmt.Sprintf("%d,(7)\n{\"client\":%[1]d,\"r\":{\"f1\":7}}\n", i))
			}
			pgtest.Equal(t, "read-only", exportedAs(t, db, export.Options{}, "SELECT current_setting('transaction_read_only')"), "on\n")
			m, err := export.QueryFiles(ctx, files, db, export.Options{}, query, 7)
			pgtest.Equal(t, "the error of QueryFiles", err, nil)
			if err == nil {
				var columns []string
				for _, c := range m.Tables[0].Columns {
					columns = append(columns, c.Name+" "+c.Type)
				}
				pgtest.Equal(t, "the columns", strings.Join(columns, ", "), "client integer, r record")
			}
		})
	}
	clients.Wait()
}

func TestEachClientGetsItsOwnTextBehindPgBouncer(t *testing.T) {
	t.Parallel()
	pooled := startPgBouncer(t)
	const query = "SELECT to_timestamp(g * 1e7), '2021-02-03'::date + g, g / 3::float8, 'x'::bytea FROM generate_series(1, 40) g"
	// These are the settings with which the bare drivers work in transaction mode.
	drivers := [][2]string{
		{"pgtext", "default_query_exec_mode=cache_describe"}, {"pgtext", "default_query_exec_mode=exec"},
		{"pgtext", "default_query_exec_mode=simple_protocol"}, {"pgtext-pq", "binary_parameters=yes"},
	}
	// PgBouncer reports a setting as the client spelled it, which need not be as the server would.
	sessions := [][]string{
		{"timezone=America/New_York"}, {"timezone=Asia/Kolkata"}, {"timezone=UTC"}, {"timezone=europe/berlin"}, {"timezone=-7"},
		{"timezone=utc+3", "datestyle=German"}, {"timezone=Asia/Tokyo", "datestyle=SQL, European"},
	}
	var clients sync.WaitGroup
	for _, session := range sessions {
		want := pgtest.NewOracle(t, pgtest.With(pgtest.ServerDSN(), session...)).CSV(query)
		for _, d := range drivers {
			if d[0] == "pgtext-pq" && len(session) > 1 {
				continue // lib/pq takes only ISO
			}
			db := pgtest.Open(t, d[0], pgtest.With(pooled, session...), d[1])
			clients.Go(func() {
				for range 10 {
					got, err := scanCSV(ctx, db, query+" WHERE $1", true)
					pgtest.Equal(t, "Scan's error", err, nil)
					pgtest.Same(t, fmt.Sprint("Scan ", session, d), got, want)
					var out strings.Builder
					_, err = export.Query(ctx, &out, db, export.Options{}, query)
					pgtest.Equal(t, "export's error", err, nil)
					pgtest.Same(t, fmt.Sprint("export ", session, d), out.String(), want)
				}
			})
		}
	}
	clients.Wait()

	for _, d := range drivers {
		var tag pgtext.Tag
		tx, err := pgtest.Open(t, d[0], pooled, d[1], "pgtext_mode=native").BeginTx(ctx, nil)
		check(t, err)
		pgtest.Exec(t, tx, "SET LOCAL TimeZone = 'Asia/Kathmandu'")
		pgtest.Same(t, "in a transaction", exported(t, tx, "SELECT to_timestamp(1e9)"), "2001-09-09 07:31:40+05:45\n")
		var at time.Time
		check(t, tx.QueryRowContext(pgtext.CaptureTag(ctx, &tag), "SELECT to_timestamp($1)", 5).Scan(&at))
		pgtest.Equal(t, "time and tag", fmt.Sprint(at.Unix(), tag), "5 SELECT 1")
		check(t, tx.Commit())
	}
}
