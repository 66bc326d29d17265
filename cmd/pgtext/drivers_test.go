//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestBothDriversFollowTheDatabasesSettings(t *testing.T) {
	s := newShell(t)
	pgtest.Slow(t)
	dsn := newDatabase(t, "UTF8")
	admin := pgtest.NewOracle(t, dsn)
	admin.Run(`CREATE TABLE t AS SELECT date '2026-02-01' AS day, timestamptz '2026-02-01 12:00Z' AS at, bytea '\x01ff' AS b,
		0.1::float8 + 0.2 AS f, 16777216::real AS r, interval '1 day 2 hours' AS i`)
	alter := "ALTER DATABASE " + strings.TrimSpace(admin.CSV("SELECT current_database()")) + " SET "
	for _, setting := range []string{
		"DateStyle = 'ISO, DMY'", "bytea_output = escape", "extra_float_digits = 0", "IntervalStyle = iso_8601", "DateStyle = 'SQL, DMY'", "DateStyle = German",
	} {
		admin.Run(alter + setting)
		want := pgtest.NewOracle(t, dsn).CSV("TABLE t")
		const where = "day = $1 AND b = $2"
		for _, driver := range drivers {
			for _, source := range [][]string{{"-c", "SELECT * FROM t WHERE " + where}, {"-t", "t", "--where", where}} {
				args := append([]string{"export", "-d", dsn, "--driver", driver, "--no-header", "--param", "01/02/2026", "--param", `\x01ff`}, source...)
				pgtest.Equal(t, fmt.Sprint(driver, source, setting), s.expect(0, "", args...), want)
			}
		}
	}
}
