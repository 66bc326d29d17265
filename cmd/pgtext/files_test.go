//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestTheExtensionChoosesTheFormat(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	const query, row = "SELECT 1::int8 AS n, 'a' AS s", `{"n":1,"s":"a"}`
	for _, driver := range drivers {
		for _, c := range []struct{ name, flags, start string }{
			{"a.jsonl", "", row + "\n"}, {"a.NDJSON", "", row + "\n"}, {"a.json", "", "["}, {"a.xlsx", "", "PK"},
			{"a.jsonl", "--numbers-as-strings", `{"n":"1"`}, {"a.txt", "--format jsonl", row},
			{"a.json", "--format csv", "n,s\n"}, {"a.json", "--no-header", "["}, {"a.xlsx", "--no-header", "PK"},
			{"a.TSV", "", "n\ts\n"}, {"a.tsv", "--delimiter ;", "n;s\n"}, {"listed.json", "--format csv --manifest m.json", "n,s\n"},
			{"a.parquet", "--as-text n", "PAR1"}, {"a.pq", "--format parquet", "PAR1"}, {"a.csv", "--crlf", "n,s\r\n1,a\r\n"},
			{"a.txt", "--format aligned", s.psql("-c", query)},
		} {
			s.expect(0, "", append([]string{"export", "--driver", driver, "-c", query, "-o", c.name}, strings.Fields(c.flags)...)...)
			if got := s.read(c.name); !strings.HasPrefix(got, c.start) {
				t.Errorf("%s, %s %s: got %.60q, want it to start with %q", driver, c.name, c.flags, got, c.start)
			}
		}
	}
	for name, want := range map[string]string{"a.JSONL.gz": row + "\n", "a.tsv.gz": "n\ts\n1\ta\n"} {
		s.expect(0, "", "export", "-c", query, "-o", name)
		pgtest.Equal(t, name, s.gunzip(name), want)
	}
	for _, flags := range []string{
		"-o a.csv.xz", "-o a.csv.xz --no-header", "-o a.zip --format csv", "-o a.parquet.gz", "-o a.parquet --delimiter ;", "-o a.xlsx --delimiter ;",
		"-o a.json --null x", "--numbers-as-strings", "--format json --quote '", "--format aligned --no-header",
		"-o a.gz --format parquet", "-o a.parquet --crlf", "-o a.json --crlf", "--as-text n",
	} {
		s.expect(exitUsage, "", append([]string{"export", "-c", query}, strings.Fields(flags)...)...)
	}
}

func TestTablesAndQueriesAreCutIntoParts(t *testing.T) {
	t.Parallel()
	for _, driver := range drivers {
		t.Run(driver, func(t *testing.T) {
			s := newShell(t)
			s.oracle.Run("CREATE TABLE a AS SELECT generate_series(1, 3) AS n; CREATE TABLE b AS SELECT 4 AS n; CREATE TABLE scratch (n int)")
			schema := s.schema()
			run := func(wantStderr, flags string) {
				s.expect(0, wantStderr, append([]string{"export", "--driver", driver}, strings.Fields(flags)...)...)
			}

			run(schema+".a: 3 rows in 2 files", "--schema "+schema+" --exclude-table *.scr* -j 2 --max-rows 2 -o feed/{table}-{part}.csv --manifest feed/m.json")
			a, b := "feed/"+schema+".a-000", "feed/"+schema+".b-000"
			pgtest.Equal(t, "the parts", s.read(a+"1.csv")+s.read(a+"2.csv")+s.read(b+"1.csv"), "n\n1\n2\nn\n3\nn\n4\n")
			s.expect(0, "verified 3 files", "verify", "feed/m.json")
			s.write(b+"1.csv", "n\n5\n")
			s.expect(exitFailed, ".b-0001.csv", "verify", "feed/m.json")

			run(schema+".b: 1 row in 1 file", "-t a -t b --where n>2 -o {table}.jsonl")
			pgtest.Equal(t, "two tables", s.read(schema+".a.jsonl")+s.read(schema+".b.jsonl"), "{\"n\":3}\n{\"n\":4}\n")

			s.write("q.sql", "SET geqo = off; SELECT n FROM a ORDER BY n DESC")
			run("3 rows in 3 files", "-f q.sql --no-header --max-bytes 2B -o q-{part}.csv")
			pgtest.Equal(t, "a query's parts", s.read("q-0001.csv")+s.read("q-0002.csv")+s.read("q-0003.csv"), "3\n2\n1\n")
		})
	}
}

// A function may read any setting, which matters only where the connections could differ.
const splitWithAFunction = `CREATE TABLE wide WITH (fillfactor = 10) AS SELECT g AS n, repeat('x', 400) FROM generate_series(1, 1000) g;
	CREATE FUNCTION lowest() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN 0; END'`

func TestTheCommandsOwnConnectionsSplitAnyFilter(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run(splitWithAFunction)
	for _, driver := range drivers {
		s.expect(0, "", "export", "--driver", driver, "-t", "wide", "--where", "n > lowest()", "--no-header", "-j", "2", "-o", "{part}.csv")
		pgtest.Equal(t, "both parts have rows", s.read("0001.csv") != "" && s.read("0002.csv") != "", true)
	}
}

// Whatever is found only after the query must still come before any file gets its name.
func TestALateFailureLeavesNoFile(t *testing.T) {
	pgtest.Slow(t)
	s := newShell(t)
	s.oracle.Run("CREATE TABLE held AS SELECT 1 AS n; CREATE TABLE loose AS SELECT 1 AS n; CREATE TABLE u (n int UNIQUE INITIALLY DEFERRED)")
	holder := s.command("snapshot", "-t", "held")
	stdout, err := holder.StdoutPipe()
	check(t, errors.Join(err, holder.Start()))
	defer func() {
		check(t, holder.Process.Signal(os.Interrupt))
		s.wait(holder)
	}()
	id, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	id = strings.TrimSpace(id)
	s.oracle.Run("INSERT INTO held VALUES (2); TRUNCATE loose")

	for _, driver := range drivers {
		got := s.expect(0, "", "export", "--driver", driver, "--snapshot", id, "-c", "SET geqo = off; SELECT max(n) FROM held")
		pgtest.Equal(t, "the watermark", got, "max\n1\n")
		for _, output := range [][]string{{"-o", "a.csv"}, {"-o", "a-{part}.csv", "--max-rows", "1"}} {
			args := append([]string{"export", "--driver", driver}, output...)
			s.expect(exitFailed, "loose", append(args, "--snapshot", id, "-c", "TABLE loose")...)
			s.expect(exitFailed, "duplicate key", append(args, "--read-write", "-c", "INSERT INTO u VALUES (1), (1) RETURNING n")...)
			pgtest.Equal(t, fmt.Sprint("files left by ", args), len(s.files()), 0)
		}
	}
}
