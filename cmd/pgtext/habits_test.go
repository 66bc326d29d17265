//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestVariablesAsInPsql(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	vars := []string{
		"-v", "n=1", "--set", "n=2", "--variable", "text=it's a \\ \"b\"\n:n; --", "-v", "sum=:n + :n", "-v", "int=wrong", "-v", "é=3",
		"-v", "gone=1", "-v", "gone", "-v", "day=2026-01-31", "-v", "setup=SET geqo = off;", "-v", "e=a=b",
	}
	scripts := []string{
		`SELECT :n AS n, :'text' AS :"text", :sum AS sum, :é AS e, :'e' AS f`,
		`SELECT ':n' AS ":n", $$:n$$ AS d, E'\':n' AS e, '1'::int AS i /* :text */ -- :text`,
		`SELECT (ARRAY[1,2,3])[1:n] AS a, (ARRAY[1,2,3])[1:gone] AS b, make_interval(days:=:n) AS c FROM (SELECT 3 AS gone) g`,
		`SELECT :{?n} AS a, :{?gone} AS b, date:'day' AS c, :'n'::int+:n::int AS d, text:'text' AS e`,
		":setup SELECT current_setting('geqo');",
	}
	if pgtest.HasBackslashEscapes(t) {
		scripts = append(scripts, "SET standard_conforming_strings = off; SET escape_string_warning = off; SELECT :'text' AS t")
	}
	for _, script := range scripts {
		s.write("q.sql", script)
		want := s.psql(append(vars, "--csv", "-f", "q.sql")...)
		for _, driver := range drivers {
			pgtest.Equal(t, driver+": "+script, s.expect(0, "", append([]string{"export", "--driver", driver, "-f", "q.sql"}, vars...)...), want)
		}
	}

	s.expect(exitUsage, "refers to itself", "export", "-v", "a=:b", "-v", "b=:a", "-c", "SELECT :a")
	doubling := []string{"export", "-c", "SELECT :v40", "-v", "v0=" + strings.Repeat("x", 1000)}
	for i := 1; i <= 40; i++ {
		doubling = append(doubling, "-v", fmt.Sprintf("v%d=:v%d :v%[2]d", i, i-1))
	}
	s.expect(exitUsage, "too large", doubling...)
}

func TestEarlierStatementsPrepareTheSession(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	role := s.newRole()
	s.oracle.Run(`CREATE TABLE t AS SELECT g AS n, g % 2 AS tenant FROM generate_series(1, 4) g;
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (tenant = current_setting('app.tenant')::int);
		GRANT SELECT ON t TO ` + role)
	s.write("q.sql", "SELECT pg_catalog.set_config('app.tenant', '1', true) AS a, set_config('geqo', 'off', false);\nSELECT n FROM t WHERE n > $1;")

	for _, driver := range drivers {
		for _, c := range []struct {
			args           []string
			stdout, stderr string
		}{
			{[]string{"-c", "SET ROLE " + role, "-f", "q.sql", "--param", "1"}, "n\n3\n", ""},
			{[]string{"--setting", "role=" + role, "--setting", "app.tenant=0", "-c", "SELECT n FROM t"}, "n\n2\n4\n", ""},
			{[]string{"--setting", "role=" + role, "--setting", "app.tenant=0", "-t", "t", "--columns", "n", "-j", "2"}, "n\n2\n4\n", ""},
			{[]string{"--setting", "app.x='; --", "-c", "SHOW app.x", "--header"}, "app.x\n'; --\n", ""},
			{[]string{"-t", "t", "--where", "n = 1 OR n = 2 -- small", "--where", "n > :low", "-v", "low=1", "--columns", "tenant", "--columns", "n"}, "tenant,n\n0,2\n", ""},
			{[]string{"-c", "SELECT 1 a, 2 b, 3 c", "--force-quote", "a", "--force-quote", "c"}, "a,b,c\n\"1\",2,\"3\"\n", ""},
			{[]string{"--read-write", "-c", "CREATE TEMP TABLE x AS SELECT 7 AS n; TABLE x"}, "n\n7\n", ""},
			{[]string{"--read-write", "-c", "CREATE FUNCTION pg_temp.f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 8 END; END; SELECT pg_temp.f()"}, "f\n8\n", ""},
			{[]string{"-q", "-c", "DO $$BEGIN RAISE WARNING 'low' USING HINT = 'refill'; END$$; SELECT 1 AS n"}, "n\n1\n", "WARNING: low\nHINT: refill"},
		} {
			pgtest.Equal(t, fmt.Sprint(driver, c.args), s.expect(0, c.stderr, append([]string{"export", "--driver", driver}, c.args...)...), c.stdout)
		}
		for script, want := range map[string]string{
			"SET geqo = off;\n-- the first report\nSELECT 1; SELECT 2": "line 3 of -c returns rows",
			"SELECT 1 WHERE false; SELECT 2":                           "returns rows",
			"SELECT set_config('geqo', 'off', true), 1; SELECT 2":      "returns rows",
			"CREATE TEMP TABLE x (n int); TABLE x":                     "Add --read-write",
		} {
			pgtest.Equal(t, "stdout", s.expect(exitFailed, want, "export", "--driver", driver, "-c", script), "")
		}
	}
}

func TestNothingGetsAroundReadOnly(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT 1 AS n")
	const write = "; DELETE FROM t RETURNING n"
	// A server that cannot turn the setting off fails this at its first statement.
	const hidden = `SET standard_conforming_strings = off; SET escape_string_warning = off; SELECT '\''; COMMIT` + write + "; --'"
	for script, code := range map[string]int{
		"/* c */ end" + write: exitUsage, "ROLLBACK AND CHAIN" + write: exitUsage, "PREPARE TRANSACTION 'x'" + write: exitUsage,
		"SET TRANSACTION READ WRITE" + write: exitFailed, "SET transaction_read_only = off" + write: exitFailed,
		"RESET transaction_read_only" + write: exitFailed, "SELECT set_config('transaction_read_only', NULL, true)" + write: exitFailed,
		"SET default_transaction_read_only = off" + write: exitFailed, "DO $$BEGIN COMMIT; DELETE FROM t; END$$; SELECT 1": exitFailed,
		"SELECT begin atomic FROM (SELECT 1 AS begin) b; COMMIT" + write: exitFailed, hidden: exitFailed, hidden + "\n; SELECT 1": exitFailed,
	} {
		for _, driver := range drivers {
			s.expect(code, "", "export", "--driver", driver, "-c", script)
			pgtest.Equal(t, driver+": the table after "+script, s.oracle.CSV("TABLE t"), "1\n")
		}
	}
	s.expect(exitFailed, "", "export", "--setting", "transaction_read_only=off", "-c", write)

	// The server lets this through in a read-only transaction, so it is the rollback that undoes it.
	cmd := s.command("export", "-c", "EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1")
	check(t, cmd.Start())
	s.wait(cmd)
	pgtest.Equal(t, "a table was made", s.oracle.CSV("SELECT to_regclass('made') IS NOT NULL"), "f\n")
}

func TestFailIfEmptyKeepsTheOldFile(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t (n int)")
	s.write("a.csv", "old")
	for _, args := range [][]string{{"-c", "TABLE t"}, {"-t", "t"}, {"-t", "t", "--manifest", "m.json"}, {"-c", "TABLE t", "--manifest", "m.json"}} {
		s.expect(exitFailed, "no rows", append([]string{"export", "--fail-if-empty", "-o", "a.csv"}, args...)...)
		pgtest.Equal(t, fmt.Sprint(args, ": the file"), s.read("a.csv"), "old")
		pgtest.Equal(t, fmt.Sprint(args, ": files"), len(s.files()), 1)
	}
}
