//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

func TestAsTextTakesNamesAndPatterns(t *testing.T) {
	t.Parallel()
	for list, want := range map[string]string{
		`ID, "Full Name"`:            `["id" "Full Name"] []`,
		`"a.b","*"`:                  `["a.b" "*"] []`,
		`orders.id, "a,b".*_at,note`: `[] ["orders.id" "\"a,b\".*_at" "note"]`,
		`t.c[0-9]{1,2}`:              `[] ["t.c[0-9]{1,2}"]`,
	} {
		var opts export.Options
		flags := exportFlags{asText: []string{list}}
		flags.given = func(string) bool { return false }
		check(t, flags.setTypes(&opts))
		pgtest.Equal(t, list, fmt.Sprintf("%q %q", opts.AsText, opts.AsTextPatterns), want)
	}
}

func TestFlagsChooseTheTypesOfColumns(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE a AS SELECT 1 AS id, 2.5 AS total, time '24:00' AS at; CREATE TABLE b AS SELECT 2 AS id")
	run := func(code int, stderr, flags string) {
		t.Helper()
		s.expect(code, stderr, append([]string{"export", "-t", "a"}, strings.Fields(flags)...)...)
	}
	run(0, "", "-t b -o out.xlsx --no-header --as-text b.id")
	sheets := xlsxtest.Read(t, []byte(s.read("out.xlsx")))
	pgtest.Equal(t, "the IDs", fmt.Sprint(sheets[0].Rows[0].Cells[0], sheets[1].Rows[0].Cells[0]), "number 1 text 2")

	run(0, `(--numeric-as-decimal) to get a DECIMAL for `+s.schema()+`.a."total"`, "-o out.parquet")
	run(0, "", "-o out.parquet --numeric-as-decimal 38,9")
	run(1, "DECIMAL(5,0) cannot hold 2.5", "-o out.parquet --numeric-as-decimal 5,0")
	run(1, "TIME cannot hold 24:00:00", "-o out.parquet --uuid-and-time-types")
	for _, flags := range []string{"--numeric-as-decimal 38", "--numeric-as-decimal 0,0", "--numeric-as-decimal 39,0", "--as-text a.b.c.d"} {
		run(exitUsage, "", "-o out.parquet "+flags)
	}
	run(exitUsage, "", "-o out.csv --uuid-and-time-types")
}
