package tz_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/tz"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func load(t *testing.T, name string) *tz.Table {
	t.Helper()
	table, err := tz.Load(name)
	pgtest.Check(t, err)
	return table
}

func TestNamedZonesAgreeWithTime(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(4, 4))
	for _, name := range []string{"UTC", "Etc/GMT+5", "America/New_York", "Africa/Casablanca", "Australia/Lord_Howe", "Europe/Dublin"} {
		table := load(t, name)
		location, err := time.LoadLocation(name)
		pgtest.Check(t, err)
		var instants []int64
		for range 5000 {
			instants = append(instants, int64(r.Uint64())>>(22+r.IntN(12)))
		}
		for _, at := range table.Transitions(-1e10, tz.Horizon) {
			instants = append(instants, at-1, at)
		}
		for _, at := range instants {
			abbrev, offset := time.Unix(at, 0).In(location).Zone()
			if got, want := table.Periods[table.Lookup(at)], (tz.Period{Offset: int32(offset), Abbrev: abbrev}); got != want {
				t.Fatalf("%s at %d: got %v, want %v", name, at, got, want)
			}
		}
	}
}

func TestPOSIXZonesAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	oracle := pgtest.NewOracle(t, pgtest.DSN(t))
	for _, name := range []string{
		"UTC+3", "<-07>+07", "AAA5BBB", "aaa-10bbb,M10.1.0,M4.1.0/3", "AAA3BBB1:30,J60/-2,300/26", "AAA-1BBB,M3.5.0,M10.5.0/3",
	} {
		table := load(t, name)
		instants := []string{"-60000000000", "0", "1720000000", "90000000000"}
		for _, at := range table.Transitions(15e8, 18e8) {
			instants = append(instants, strconv.FormatInt(at-1, 10), strconv.FormatInt(at, 10))
		}
		var got strings.Builder
		for _, text := range instants {
			at, err := strconv.ParseInt(text, 10, 64)
			pgtest.Check(t, err)
			period := table.Periods[table.Lookup(at)]
			got.WriteString(text + "," + strconv.Itoa(int(period.Offset)) + "," + period.Abbrev + "\n")
		}
		oracle.Run("SET TimeZone = '" + name + "'")
		pgtest.Same(t, name, got.String(), oracle.CSV(`SELECT s, extract(timezone FROM to_timestamp(s))::int, to_char(to_timestamp(s), 'TZ')
			FROM unnest('{`+strings.Join(instants, ",")+`}'::int8[]) s`))
	}
}

func TestOnlyANameThatSettlesTheOffsetIsFixed(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{"UTC": true, "Etc/GMT-3": true, "<-07>+07": true, "Asia/Tokyo": false, "AAA5BBB": false} {
		pgtest.Equal(t, name, load(t, name).Fixed, want)
	}
}

func TestBadNamesAreErrors(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"", "Local", "Mars/Olympus", "../etc/passwd", "-7", "AAA168", "AAA5BBB,M13.1.0,M1.1.0", "AAA5BBB,J1", "<A5"} {
		_, err := tz.Load(name)
		pgtest.Fails(t, err, strconv.Quote(name))
	}
}
