//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
)

// small measures what an export costs when there is next to nothing to gain. The target over lib/pq is at most twice
// the time of the bare query and a Ping, on a slow link too.
func (b *bench) small() {
	printHeader("Small exports: microseconds for 10 rows of events",
		"driver", "query", "export", "bare query and a round trip", "export over the latter")
	b.raceSmall("pgtext", b.open("pgx"), b.open("pgtext"), repeats)
	b.raceSmall("pgtext-pq", b.open("postgres"), b.open("pgtext-pq"), repeats)

	delayed := must(pq.NewConnector(b.dsn))
	delayed.Dialer(delayingDialer{})
	bareDB := sql.OpenDB(delayed)
	db := sql.OpenDB(pgtext.WrapConnector(delayed))
	b.closers = append(b.closers, bareDB.Close, db.Close)
	b.raceSmall("pgtext-pq, 1 ms away", bareDB, db, 20)

	connecting := func(settings ...string) *contender {
		db := b.open("pgtext", settings...)
		db.SetMaxIdleConns(0)
		return enter("connect", func() { scanAll[string](db, "SELECT now()", nil) })
	}
	with, without := connecting(), connecting("pgtext_server_text=on")
	b.race(5**rounds, with, without)
	fmt.Printf("\nConnecting and a first query: %.1f ms with the zone check, %.1f ms without\n", 1e3*median(with.wall), 1e3*median(without.wall))
}

// raceSmall runs a query so many times in each round. It also measures queries that the connection has not seen.
func (b *bench) raceSmall(name string, bareDB, db *sql.DB, times int) {
	const query = "SELECT * FROM events LIMIT 10"
	runs := 0
	for _, kind := range []struct {
		name string
		sql  func() string
	}{
		{"the same each time", func() string { return query }},
		{"a new one each time", func() string {
			runs++
			return fmt.Sprint(query, " -- ", runs)
		}},
	} {
		ours := enter("export", func() {
			for range times {
				must(export.Query(ctx, io.Discard, db, export.Options{}, kind.sql()))
			}
		})
		bare := enter("bare", func() {
			for range times {
				check(bareDB.PingContext(ctx))
				scanAll[any](bareDB, kind.sql(), nil)
			}
		})
		b.race(3**rounds, ours, bare)
		micros := func(c *contender) float64 { return 1e6 * median(c.wall) / float64(times) }
		printRow(name, kind.name, micros(ours), micros(bare), over(ours, bare))
	}
}

// A delayingDialer makes connections on which each write, and so each round trip, takes a millisecond longer.
type delayingDialer struct{}

func (d delayingDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, 0)
}

func (delayingDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return delayedConn{conn}, nil
}

type delayedConn struct{ net.Conn }

func (c delayedConn) Write(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return c.Conn.Write(p)
}
