package session_test

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/session"
	"github.com/pgtext/pgtext/internal/source/pgxwire"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/tz"
	_ "github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/textcodec"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx   = context.Background()
	check = pgtest.Check
)

// verdict tells what a connection has concluded about a zone: unchecked, client or server.
func verdict(t *testing.T, conn *sql.Conn, zone string, style textcodec.DateStyle) (text string) {
	check(t, conn.Raw(func(driverConn any) error {
		wire := pgxwire.Of(pgtext.Unwrap(driverConn).(*stdlib.Conn).Conn())
		switch rules, checked := wire.Zones.Known(zone, style); {
		case !checked:
			text = "unchecked"
		case rules == nil:
			text = "server"
		default:
			text = "client"
		}
		return nil
	}))
	return text
}

const instants = "SELECT to_timestamp(s) FROM (SELECT generate_series(-4e9, 4e9, 3e6) UNION ALL VALUES (-2e11), (9e12)) v(s)"

func exported(t *testing.T, db export.Queryer) string {
	var out strings.Builder
	_, err := export.Query(ctx, &out, db, export.Options{}, instants)
	check(t, err)
	return out.String()
}

func TestWhenZonesAreChecked(t *testing.T) {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=America/New_York"))
	conn := pgtest.Conn(t, db)
	is := func(zone, want string) {
		t.Helper()
		pgtest.Equal(t, zone, verdict(t, conn, zone, textcodec.ISO), want)
	}
	is("America/New_York", "unchecked")
	tx, err := conn.BeginTx(ctx, nil)
	check(t, err)
	is("America/New_York", "client") // before BEGIN, since it may not be done after

	for zone, want := range map[string]string{"Asia/Tokyo": "unchecked", "UTC": "client", "<-07>+07": "client", "Etc/GMT-3": "client"} {
		pgtest.Exec(t, tx, "SET LOCAL TimeZone = '"+zone+"'")
		pgtest.Value[string](t, tx, "SELECT now()")
		is(zone, want)
	}
	pgtest.Exec(t, tx, "SET LOCAL TimeZone = 'Asia/Tokyo'")
	exported(t, tx)
	is("Asia/Tokyo", "client")
	check(t, tx.Rollback())

	conn = pgtest.Conn(t, db) // this one might have reached another server
	is("America/New_York", "unchecked")
}

// A zoneFile is a zone's history up to 2038, and the rule after that.
type zoneFile struct {
	periods []tz.Period
	at      []int64
	then    []byte // the period from each transition on
	rule    string
}

// bytes writes the zone in the TZif format, version 2.
func (z *zoneFile) bytes() []byte {
	be := binary.BigEndian
	header := func(transitions, periods int) []byte {
		b := append([]byte("TZif2"), make([]byte, 15+12)...)
		return be.AppendUint32(be.AppendUint32(be.AppendUint32(b, uint32(transitions)), uint32(periods)), uint32(4*periods))
	}
	b := append(header(0, 0), header(len(z.at), len(z.periods))...)
	for _, at := range z.at {
		b = be.AppendUint64(b, uint64(at))
	}
	b = append(b, z.then...)
	for i, p := range z.periods {
		b = append(be.AppendUint32(b, uint32(p.Offset)), 0, byte(4*i))
	}
	for _, p := range z.periods {
		b = append(b, p.Abbrev+"\x00"...) // New York's all have three letters
	}
	return append(b, "\n"+z.rule+"\n"...)
}

// mistakes each get New York's history wrong in one way, but for the first.
var mistakes = map[string]struct {
	make        func(z *zoneFile)
	iso, german string
}{
	"none":                    {func(*zoneFile) {}, "client", "client"},
	"one second early":        {func(z *zoneFile) { z.at[100]-- }, "server", "server"},
	"another offset long ago": {func(z *zoneFile) { z.periods[0].Offset++ }, "server", "server"},
	"a summer missing":        {func(z *zoneFile) { z.then[101], z.then[102] = z.then[100], z.then[100] }, "server", "server"},
	"another future":          {func(z *zoneFile) { z.rule = "EST5" }, "server", "server"},
	"another abbreviation":    {func(z *zoneFile) { z.periods[1].Abbrev = "XST" }, "client", "server"},
}

func TestZoneDataThatDisagrees(t *testing.T) {
	pgtest.Slow(t)
	const zone = "America/New_York"
	name := os.Getenv("PGTEXT_TEST_MISTAKE")
	if name == "" { // Go reads ZONEINFO once, so each file needs a process of its own
		table, err := tz.Load(zone)
		check(t, err)
		for name, mistake := range mistakes {
			z := zoneFile{slices.Clone(table.Periods), slices.Clone(table.Transitions(-1e10, 1<<31)), nil, "EST5EDT,M3.2.0,M11.1.0"}
			for _, at := range z.at {
				z.then = append(z.then, byte(table.Lookup(at)))
			}
			mistake.make(&z)
			dir := t.TempDir()
			check(t, errors.Join(os.Mkdir(filepath.Join(dir, "America"), 0o755), os.WriteFile(filepath.Join(dir, zone), z.bytes(), 0o644)))
			pgtest.Rerun(t, "PGTEXT_TEST_MISTAKE="+name, "ZONEINFO="+dir)
		}
		return
	}
	dsn := pgtest.DSN(t, "timezone="+zone)
	oracle, conn := pgtest.NewOracle(t, dsn), pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn))
	pgtest.Same(t, "ISO", exported(t, conn), oracle.CSV(instants))
	pgtest.Equal(t, "ISO", verdict(t, conn, zone, textcodec.ISO), mistakes[name].iso)
	oracle.Run("SET DateStyle = German")
	pgtest.Exec(t, conn, "SET DateStyle = German")
	const one = "SELECT to_timestamp(0)"
	pgtest.Same(t, "Scan", pgtest.Value[string](t, conn, one)+"\n", oracle.CSV(one))
	pgtest.Same(t, "German", exported(t, conn), oracle.CSV(instants))
	pgtest.Equal(t, "German", verdict(t, conn, zone, textcodec.German), mistakes[name].german)
}

func TestZoneDataThatIsMissing(t *testing.T) {
	// Go falls back on its own copy of the data, so the lack is put where the loaded zone would be.
	const zone = "Asia/Kathmandu"
	session.LoseZone(zone)

	dsn := pgtest.DSN(t, "timezone="+zone)
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", dsn))
	pgtest.Same(t, "export", exported(t, conn), pgtest.NewOracle(t, dsn).CSV(instants))
	pgtest.Equal(t, "verdict", verdict(t, conn, zone, textcodec.ISO), "server")
}

func TestManyZonesAreRemembered(t *testing.T) {
	pgtest.Slow(t)
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", pgtest.DSN(t)))
	const zones = 300
	name := func(i int) string { return fmt.Sprintf("AAA5BBB,J%d,J365", i+1) }
	for i := range zones {
		pgtest.Exec(t, conn, "SET TimeZone = '"+name(i)+"'")
		pgtest.Value[string](t, conn, "SELECT now()")
	}
	for i := range zones {
		pgtest.Equal(t, name(i)+" is unchecked", verdict(t, conn, name(i), textcodec.ISO) == "unchecked", false)
	}
}
