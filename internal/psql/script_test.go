package psql

import (
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func plan(text string, readWrite bool) (*Script, error) {
	script := &Script{Vars: Variables{"command": `\o file`}, Echo: func(string) {}}
	if err := script.Add("q.sql", text); err != nil {
		return nil, err
	}
	return script, script.Plan(readWrite)
}

func TestTheQueryIsFoundWhereverItStands(t *testing.T) {
	t.Parallel()
	const others = `;SET a = 1; SELECT set_config('a', 'returning', true) AS a, pg_catalog.set_config('b', '', true); SELECT 1 INTO t;
		WITH a AS (DELETE FROM t RETURNING *), b AS (SELECT 1) INSERT INTO u TABLE a; UPDATE t SET s = ' returning '; DO $$ SELECT 1 $$; RESET a;`
	for _, query := range []string{
		"SELECT 1", "select(1)", "(SELECT 1) UNION (SELECT 2)", "TABLE t", "VALUES (1)", "SHOW a", "EXPLAIN UPDATE t SET n = 1", "FETCH ALL c",
		"/* insert into */ WITH update AS (SELECT 1) SELECT * FROM update FOR UPDATE OF update", "SELECT ' into '", "EXECUTE p", "CALL p(NULL)",
		"DELETE FROM t RETURNING *", "WITH a AS (SELECT 1) INSERT INTO t TABLE a RETURNING n", "SELECT set_config('a', '', true), 1",
	} {
		script, err := plan(others+query+others, true)
		pgtest.Check(t, err)
		pgtest.Equal(t, "the query", script.Query.SQL, query)
	}
}

func TestWhatCannotBeRunAsInPsqlIsRefusedByNameAndLine(t *testing.T) {
	t.Parallel()
	for _, command := range []string{`\pset null`, `\pset format`, `\o`, `\if`, `\i`, `\!`, `\copy`, `\gset`, `\g`, `\qecho`, `\c`, `\x`} {
		_, err := plan("\\set a 1\nSELECT 1;\n"+command+" x\n", false)
		pgtest.Fails(t, err, "line 3 of q.sql: the psql command "+command+" is not supported")
	}
	for text, want := range map[string]string{
		"BEGIN;\nSELECT 1;\nROLLBACK":                        "line 3 of q.sql is ROLLBACK",
		"BEGIN;\nCOMMIT;\nSELECT 1":                          "line 2 of q.sql is COMMIT",
		"BEGIN;\nBEGIN;\nSELECT 1":                           "line 2 of q.sql is BEGIN",
		"SELECT 1;\nBEGIN":                                   "line 2 of q.sql is BEGIN",
		"SELECT 1;\nCOMMIT AND CHAIN":                        "line 2 of q.sql is COMMIT",
		"BEGIN; SELECT 1; COMMIT;\nDROP TABLE t":             "line 2 of q.sql follows COMMIT",
		"SELECT 1;\nCOPY t FROM 'f'":                         "line 2 of q.sql is a COPY",
		"BEGIN; DELETE FROM t RETURNING *":                   "leaves its transaction open",
		"\\set AUTOCOMMIT off\nDELETE FROM t RETURNING *":    "leaves its transaction open",
		"\\set day `date`\nSELECT 1":                         "line 1 of q.sql: a psql command has a quote that is not closed, or a shell command",
		"\n\\echo 'open\nSELECT 'x'":                         "line 2 of q.sql: a psql command has a quote that is not closed",
		"\\set\nSELECT 1":                                    "needs a variable's name",
		"SELECT 1 :command":                                  "a variable's value holds a psql command",
		"\\set a 1\nBEGIN":                                   "line 2 of q.sql is BEGIN",
		"\\set a 1":                                          "no query",
		"\\set a x\n" + strings.Repeat("\\set a :a:a\n", 40): "too large",
	} {
		_, err := plan(text, true)
		pgtest.Fails(t, err, want)
	}
}

func TestANamedQueryStandsAlone(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\\set n 1\n\\echo hello\nBEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT :n; COMMIT; RESET ALL": "",
		"SET ROLE r; SELECT 1":                         "use --setting",
		"SELECT 1; SELECT 2":                           "line 1 of q.sql is not allowed",
		"BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1": "asks for SERIALIZABLE",
	} {
		script, err := plan(text, false)
		pgtest.Check(t, err)
		if want == "" {
			pgtest.Check(t, script.Alone())
		} else {
			pgtest.Fails(t, script.Alone(), want)
		}
	}
}

// FuzzScript checks that no text causes a panic, and that a planned script has a query.
func FuzzScript(f *testing.F) {
	for _, seed := range []string{"\\set a '\\x4' :{?a} \\\\ SELECT :a \\g", "BEGIN;);COMMIT", "\\echo \"", "\\", "\\set a \f\r"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if script, err := plan(text, false); err == nil && script.Query.SQL == "" {
			t.Errorf("%q has no query", text)
		}
	})
}
