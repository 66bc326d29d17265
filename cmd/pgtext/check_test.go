//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// The environment names a database that works, as production's would when $STAGING is not set.
func TestAnEmptyConnectionFlagIsBadUsage(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT 1 AS n")
	s.expect(0, "", "export", "-t", "t", "-o", "t.csv", "--manifest", "m.json")
	s.oracle.Run("UPDATE t SET n = 2")
	for _, command := range []string{"export -t t", "snapshot -t t --for 1ms", "load --truncate m.json"} {
		for _, flag := range [][]string{{"-d", ""}, {"-h", ""}, {"-p", ""}, {"-U", ""}, {"--dbname="}, {"-d", " "}} {
			pgtest.Equal(t, "stdout", s.expect(exitUsage, ") is empty", append(strings.Fields(command), flag...)...), "")
		}
	}
	s.env = append(s.env, "PGDATABASE=production")
	s.expect(exitUsage, "empty dbname", "load", "--truncate", "m.json", "-d", "host="+s.dir+" dbname=")
	pgtest.Equal(t, "the table", s.oracle.CSV("TABLE t"), "2\n")
}

func TestNoFlagIsAcceptedAndThenIgnored(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT 1 AS n")
	for _, flag := range []string{"--where", "--timezone", "--snapshot", "--output", "--manifest"} {
		s.expect(exitUsage, "is empty", "export", "-t", "t", flag, "")
	}
	s.expect(exitUsage, "is empty", "export", "-t", "t", "--where", ":filter", "-v", "filter=")
	s.expect(exitUsage, "{table}", "export", "-c", "TABLE t", "-o", "{table}.csv")
	s.expect(exitUsage, "{date}", "export", "-t", "t", "-o", "t-{date}.csv")
	s.expect(exitUsage, "{date}", "export", "-t", "t", "-o", "t.csv", "--manifest", "{date}.json")
	s.expect(exitUsage, "object store", "export", "-t", "t", "-o", "s3://bucket/feed/{table}.csv")
	s.expect(exitUsage, "object store", "export", "-c", "TABLE t", "-o", "s3://bucket/t.csv")
	pgtest.Equal(t, "files", len(s.files()), 0)
}

func TestTheCommandKnowsEveryFormat(t *testing.T) {
	t.Parallel()
	for _, kind := range format.Kinds {
		pgtest.Equal(t, kind.Name, slices.Contains(formatNames(), kind.Name), true)
		for _, extension := range kind.Extensions {
			flags := exportFlags{output: "a" + strings.ToUpper(extension) + ".gz", given: func(string) bool { return false }}
			chosen, err := flags.chooseFormat()
			check(t, err)
			pgtest.Equal(t, extension, chosen.String(), kind.Name)
		}
	}
}
