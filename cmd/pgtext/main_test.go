//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestFlagsShapeTheOutput(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run(`CREATE TABLE "Odd t" AS SELECT g AS n, g * 1.5 AS "Half", NULL AS nothing FROM generate_series(1, 2) g; CREATE VIEW v AS SELECT 1 AS n`)
	for _, driver := range drivers {
		for _, c := range []struct {
			args           []string
			stdout, stderr string
		}{
			{[]string{"-c", "SELECT $1::int + 1 AS n, $2::text AS s", "--param", "1", "--param", "a,'b"}, "n,s\n2,\"a,'b\"\n", "exported 1 row, 13 B"},
			{[]string{"-c", "SELECT to_timestamp(0)", "--timezone", "Asia/Kolkata", "--no-header"}, "1970-01-01 05:30:00+05:30\n", ""},
			{[]string{"-f", "-"}, "s\nfrom stdin\n", ""},
			{[]string{"-t", `"Odd t"`, "--format", "text", "--null", "", "--delimiter", "|"}, "n|Half|nothing\n1|1.5|\n2|3.0|\n", "2 rows"},
			{[]string{"-t", `"Odd t"`, "--columns", `"Half", N`, "--where", "n = $1", "--param", "2", "--force-quote", "n", "--quote", "'"}, "Half,n\n3.0,'2'\n", ""},
			{[]string{"-c", `SELECT 'a"b' AS s, 1 AS n`, "--escape", `\`, "--force-quote", "*", "--delimiter", "tab"}, "s\tn\n\"a\\\"b\"\t\"1\"\n", ""},
			{[]string{"-c", "SELECT -1.5 AS n, '=1' AS s", "--format", "spreadsheet", "--decimal-comma"}, "\ufeffn;s\r\n-1,5;'=1\r\n", ""},
			{[]string{"-t", "v", "--jobs", "2", "-q"}, "n\n1\n", "is a view"},
		} {
			pgtest.Equal(t, fmt.Sprint(driver, c.args), s.expect(0, c.stderr, append([]string{"export", "--driver", driver}, c.args...)...), c.stdout)
		}
	}

	s.expect(0, "2 rows", "export", "-t", `"Odd t"`, "--columns", "n", "-j", "2", "-o", "p-{part}.csv")
	pgtest.Equal(t, "parts", s.read("p-0001.csv")+s.read("p-0002.csv"), "n\n1\n2\nn\n")
	s.expect(exitFailed, "p-0002.csv", "export", "-t", "v", "-o", "p-{part}.csv")
	check(t, os.WriteFile(filepath.Join(s.dir, "q.sql"), []byte("SELECT 1"), 0o600))
	s.expect(exitUsage, "overwrite the query file", "export", "-f", "q.sql", "-o", "./q.sql")
}

// A script such as `pgtext export --jobs 2 --format csv "$@"` relies on this.
func TestTheLastValueOfAFlagHolds(t *testing.T) {
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT to_timestamp(0) AS at, NULL AS nothing")
	defaults := []string{"export", "-t", "t", "-d", "host=" + s.dir, "--driver", "none", "-j", "3", "--format", "json",
		"--delimiter", ";", "--null", "a", "--quote", "a", "--escape", "a", "--timezone", "UTC", "-o", "first.csv"}
	s.expect(0, "", append(defaults, "-d", s.dsn, "--driver", "pq", "-j", "1", "--format", "csv",
		"--delimiter", "|", "--null", "NULL", "--quote", "'", "--escape", "'", "--timezone", "Asia/Tokyo", "-o", "last-{part}.csv")...)
	pgtest.Equal(t, "the file", s.read("last-0001.csv"), "at|nothing\n1970-01-01 09:00:00+09|NULL\n")
	pgtest.Equal(t, "the number of files", len(s.files()), 1)
	s.expect(0, "", "snapshot", "-t", "t", "--for", "1h", "--for", "1ms")
}

func TestMistakesAreExplained(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE t AS SELECT 1 AS n")
	for want, args := range map[string][]string{
		"exactly one of":                       {"export"},
		"unknown flag":                         {"export", "--nope"},
		"unknown command":                      {"import"},
		"one character":                        {"export", "-t", "t", "--delimiter", "ab"},
		"must differ":                          {"export", "-t", "t", "--delimiter", `"`},
		"need -t":                              {"export", "-c", "SELECT", "-j", "2"},
		"no shard 3 of 2":                      {"export", "-t", "t", "--snapshot", "1", "--shard", "3/2"},
		"column names":                         {"export", "-t", "t", "--columns", "n; DROP TABLE t"},
		"ends a transaction":                   {"export", "-c", "COMMIT; DROP TABLE t", "--driver", "pq"},
		`"--snapshot" flag: it is given twice`: {"export", "-t", "t", "--snapshot", "1", "--snapshot", "2"},
		`"--shard" flag: it is given twice`:    {"export", "-t", "t", "--snapshot", "1", "--shard", "1/2", "--shard", "2/2"},
		"two values for role":                  {"export", "-t", "t", "--setting", "role=a", "--setting", "ROLE=b"},
		"unknown shorthand flag":               {"export", "-t", "t", "-Wsecret"},
		"-h needs the server":                  {"export", "-t", "t", "-h", "-q"},
		"stray \")\"":                          {"export", "-t", "t", "--where", "true) OR (true", "--where", "false"},
		"contradict":                           {"export", "-t", "t", "--header", "--no-header"},
		"need files":                           {"export", "-t", "t", "-t", "u"},
		"put {table} in -o":                    {"export", "--schema", "s", "-o", "a.csv"},
		"{part}":                               {"export", "-t", "t", "--max-rows", "5", "-o", "a.csv"},
		"want a size":                          {"export", "-t", "t", "--max-bytes", "1,5GB", "-o", "{part}.csv"},
		"want one of csv,":                     {"export", "-t", "t", "--format", "orc"},
		"one manifest":                         {"verify"},
		"no such file":                         {"export", "-f", "missing.sql"},
		"is not valid":                         {"export", "-t", "t", "-d", "postgres://u:secret%zz@127.0.0.1/db"},
		"must start with":                      {"export", "-t", "t", "-d", "u:secret@127.0.0.1/db"},
		"takes only flags":                     {"export", "postgres://u:secret@127.0.0.1/db"},
		`postgres://u:***`:                     {"postgres://u:secret@127.0.0.1/db"},
		"--param gives 0":                      {"export", "-c", "SELECT $1"},
		"at least one -t":                      {"snapshot"},
	} {
		pgtest.Equal(t, "stdout", s.expect(exitUsage, want, args...), "")
	}
	for _, driver := range drivers {
		for want, args := range map[string][]string{
			"LINE 2: 'é', m FROM t\n             ^": {"-c", "SELECT\n'é', m FROM t"},
			"HINT: No function matches":             {"-c", "SELECT lower(1)"},
			"LINE 3: SELECT m\n               ^":    {"-c", "SET geqo = off;\n\nSELECT m"},
			"--where: n = = 1\n             ^":      {"-t", "t", "--where", "n > 0", "--where", "n = = 1"},
			"a value with -v":                       {"-c", "SELECT :'day'"},
			"--setting statement_timeout=0":         {"-c", "SELECT pg_sleep(60)", "--setting", "statement_timeout=300ms"},
			"no-break space":                        {"-c", "SELECT\u00a01"},
			"add RETURNING":                         {"-c", "DELETE FROM t", "--read-write"},
			"--read-write":                          {"-c", "DELETE FROM t RETURNING n"},
			"t; DROP TABLE t":                       {"-t", "t; DROP TABLE t"},
			"cannot write missing/a.csv: no such f": {"-c", "DELETE FROM t RETURNING n", "--read-write", "-o", "missing/a.csv"},
		} {
			pgtest.Equal(t, "stdout", s.expect(exitFailed, want, append([]string{"export", "--driver", driver}, args...)...), "")
		}
	}
	s.expect(exitFailed, "does not exist (42703)\n--where: m = 1", "export", "--driver", "pq", "-t", "t", "--where", "m = 1")
	s.expect(0, "1 row", "export", "-c", "DELETE FROM t RETURNING n", "--read-write", "-o", "gone.csv")
	pgtest.Equal(t, "the file, and what is left in the table", s.read("gone.csv")+s.oracle.CSV("TABLE t"), "n\n1\n")
}

func TestConnectsAsPsqlDoes(t *testing.T) {
	server, err := pgconn.ParseConfig(pgtest.ServerDSN())
	check(t, err)
	s := newShell(t)
	check(t, os.WriteFile(filepath.Join(s.dir, ".pgpass"), []byte("*:*:*:*:"+server.Password+"\n"), 0o600))
	s.env = []string{"PGHOST=" + server.Host, fmt.Sprint("PGPORT=", server.Port), "PGUSER=" + server.User, "PGDATABASE=missing", "PGTZ=Asia/Tokyo"}
	for _, driver := range drivers {
		args := []string{"export", "--driver", driver, "--no-header", "-c", "SELECT to_timestamp(0)"}
		s.expect(exitFailed, `database "missing"`, args...)
		pgtest.Equal(t, driver, s.expect(0, "", append(args, "-d", server.Database)...), "1970-01-01 09:00:00+09\n")
		s.expect(0, "1 row", append(args, "-d", "keepalives=1 gssencmode=disable fallback_application_name=x dbname="+server.Database)...)
		s.expect(exitFailed, "seems to hold a password", append(args, "-d", "dbname=a,password=secret")...)
	}

	s.env = []string{"DATABASE_URL=" + s.dsn, "PGDATABASE=other"}
	s.expect(exitUsage, `but PGDATABASE gives "other"`, "export", "-c", "SELECT 1")

	// The flags win over the variables, and DATABASE_URL has no part beside them.
	s.env = []string{"PGHOST=" + s.dir, "PGUSER=nobody", "PGDATABASE=" + server.Database, "DATABASE_URL=host=" + s.dir + " dbname=missing"}
	got := s.expect(0, "", "export", "-h", s.dir, "-U", "overridden", "-h", server.Host, "-p", fmt.Sprint(server.Port), "-U", server.User, "--no-header", "-c", "SELECT user")
	pgtest.Equal(t, "the user", got, server.User+"\n")
}

func TestHelpAndCompletion(t *testing.T) {
	s := newShell(t)
	for args, want := range map[string]string{
		"--version": "pgtext version", "export --help": "Examples:", "export -h": "Examples:", "snapshot -h": "Examples:", "-h": "verify",
		"completion bash": "bash completion", "__complete export --format s": "spreadsheet",
	} {
		if got := s.expect(0, "", strings.Fields(args)...); !strings.Contains(got, want) || strings.Contains(got, ") (default") {
			t.Errorf("%s: %.200q", args, got)
		}
	}
}

func TestProgressTellsTheRateAndTheTimeLeft(t *testing.T) {
	pgtest.Equal(t, "text", describe(export.Progress{Rows: 9, Bytes: 3e6, Fraction: 0.25}, 2*time.Second), "9 rows, 3.0 MB, 1.5 MB/s, 6s left")
}

func TestShardsInSeparateProcessesAddUp(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	const more = "INSERT INTO t SELECT g, repeat('x', 200) FROM generate_series(1, 20000) g;"
	s.oracle.Run("CREATE TABLE t (n int, filler text);" + more)
	want := s.oracle.CSV("TABLE t")

	holder := s.command("snapshot", "-t", "t")
	stdout, err := holder.StdoutPipe()
	check(t, errors.Join(err, holder.Start()))
	id, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	shard := func(i int) []string {
		return []string{"export", "-t", "t", "--no-header", "--snapshot", strings.TrimSpace(id), "--shard", fmt.Sprint(i, "/3"), "-j", fmt.Sprint(i)}
	}
	got := ""
	for i := 1; i <= 3; i++ {
		s.oracle.Run(more + "UPDATE t SET n = -n WHERE n % 7 = 0") // each shard finds a table of another size
		rows := s.expect(0, "", append(shard(i), "--driver", []string{"pq", "pgx"}[i%2])...)
		pgtest.Equal(t, "the shard has rows", rows != "", true)
		got += rows
	}
	pgtest.Equal(t, "the shards add up", slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))), true)

	check(t, holder.Process.Signal(syscall.SIGTERM))
	stderr, code := s.wait(holder)
	pgtest.Equal(t, "the holder's end", fmt.Sprint(stderr, code), "0")
	s.oracle.Run("TRUNCATE t") // waits until the server has let the snapshot go
	s.expect(exitFailed, "not held", shard(1)...)
}

func TestOtherEncodingsArriveAsInPsql(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	latin1, ascii := newDatabase(t, "LATIN1"), newDatabase(t, "SQL_ASCII")
	pgtest.NewOracle(t, ascii).Run(`CREATE TABLE t AS SELECT E'caf\xe9' AS drink`)
	for _, driver := range drivers {
		got := s.expect(0, "", "export", "--driver", driver, "-d", latin1, "-c", "SELECT length('ü'), chr(252) AS c")
		pgtest.Equal(t, driver+", LATIN1", got, "length,c\n1,ü\n")
		for _, source := range [][]string{{"-t", "t", "-j", "2"}, {"-c", "TABLE t"}} {
			args := append([]string{"export", "--driver", driver, "-d", ascii}, source...)
			pgtest.Equal(t, driver+", SQL_ASCII", s.expect(0, "", args...), "drink\ncaf\xe9\n")
			s.expect(exitFailed, "drink", append(args, "--format", "jsonl")...)
		}
	}
}
