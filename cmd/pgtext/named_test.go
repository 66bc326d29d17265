//go:build unix

package main

import (
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestNamedQueriesJoinTheFeed(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT g AS n, 'hidden' AS pin FROM generate_series(1, 3) g")
	schema := s.schema()
	s.write("q.sql", "\\set own 5\nBEGIN;\nSELECT :own + :shared AS n, current_setting('app.x') AS x;\nCOMMIT;\n")
	for _, driver := range drivers {
		run := func(code int, stderr string, args ...string) string {
			t.Helper()
			return s.expect(code, stderr, append([]string{"export", "--driver", driver}, args...)...)
		}
		run(0, "", "-t", "t", "--where", "n > $1", "--exclude-column", "pin", "--query", "Sums=@q.sql", "--query", `"a=b" = SELECT $2::text AS s, :{?own} AS own`,
			"--param", "2", "--param", "two", "-v", "shared=1", "--setting", "app.x=y", "-j", "2", "--crlf", "-o", "{table}.csv", "--manifest", "m.json")
		pgtest.Equal(t, "the files", s.read(schema+".t.csv")+s.read("sums.csv")+s.read("a%3Db.csv"), "n\r\n3\r\nn,x\r\n6,y\r\ns,own\r\ntwo,f\r\n")
		s.expect(0, "verified 3 files", "verify", "m.json")

		pgtest.Equal(t, "one query", run(0, "", "--query", "q=SELECT 1 AS n"), "n\n1\n")
		pgtest.Equal(t, "one table", run(0, "", "-t", "t", "--exclude-column", "t.pin"), "n\n1\n2\n3\n")
		run(exitFailed, "pni", "-t", "t", "--exclude-column", "pni")
		run(exitFailed, "--query q, LINE 2: SELECT m FROM t", "--query", "q=-- a note\nSELECT m FROM t", "-t", "t", "-o", "failed/{table}.csv")
	}
	for want, args := range map[string][]string{
		"want NAME=SQL":                  {"--query", "SELECT a = 1"},
		"--query q is empty":             {"--query", "q="},
		"use --setting":                  {"--query", "q=SET geqo = off; SELECT 1"},
		"uses $2":                        {"--query", "q=SELECT $2", "--param", "1"},
		"no SQL uses":                    {"--query", "q=SELECT $2", "--param", "1", "--param", "2"},
		"--where needs -t":               {"--query", "q=SELECT 1", "--where", "false"},
		"exactly one of":                 {"--query", "q=SELECT 1", "-c", "SELECT 1"},
		"--exclude-column needs":         {"-c", "TABLE t", "--exclude-column", "pin"},
		"--read-write is for":            {"--query", "q=SELECT 1", "--read-write"},
		"put {table} in -o":              {"--query", "a=SELECT 1", "--query", "b=SELECT 1", "-o", "a.csv"},
		"overwrite the query file q.sql": {"--query", "a=@q.sql", "-o", "q.sql"},
	} {
		s.expect(exitUsage, want, append([]string{"export"}, args...)...)
	}
}
