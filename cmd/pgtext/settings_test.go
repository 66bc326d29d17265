//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestAnISOOffsetMeansEast(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	for zone, want := range map[string]string{
		"+02:00": "+02", "+0100": "+01", "+02": "+02", "2": "+02", "-7": "-07", "-0330": "-03:30", "+5:45": "+05:45", "05:30": "+05:30",
		"-00:30": "-00:30", "UTC+0": "+00", "5.5": "+05:30", "EST5": "-05", "Etc/GMT+2": "-02", "<+03>-03": "+03",
	} {
		spelled, err := serverZone(zone)
		check(t, err)
		s.oracle.Run("SET TimeZone = '" + spelled + "'")
		pgtest.Equal(t, zone, strings.TrimSpace(s.oracle.CSV("SELECT to_timestamp(0)")[len("1970-01-01 00:00:00"):]), want)
	}
	for zone, want := range map[string]string{
		"UTC+2": "as -02:00, and most people as +02:00", "gmt-5:30": "as +05:30, and most people as -05:30", "UTC2": "most people",
		"CET+1": "most people", "UTC +0200": "most people", "+0160": "no offset", "+99": "no offset",
	} {
		_, err := serverZone(zone)
		pgtest.Fails(t, err, want)
	}

	s.oracle.Run("CREATE TABLE t AS SELECT to_timestamp(0) AS at")
	for _, flag := range []string{"--timezone=", "--setting=TimeZone="} {
		s.expect(exitUsage, "most people", "export", "-t", "t", flag+"UTC+2")
		for _, driver := range drivers {
			for _, source := range []string{"--table=t", "--command=TABLE t"} {
				pgtest.Equal(t, driver+flag+source, s.expect(0, "", "export", "--driver", driver, source, flag+"+05:30"), "at\n1970-01-01 05:30:00+05:30\n")
			}
		}
	}
}
