package nest

import (
	"fmt"
	"regexp"
	"testing"
)

func TestSelect(t *testing.T) {
	const (
		reads  = "SELECT a FROM (%s) AS pgtext_rows"
		writes = "pgtext_rows AS (%s) SELECT a FROM pgtext_rows"
	)
	condition := regexp.MustCompile(` WHERE CASE .* IS NULL END`)
	list := regexp.MustCompile(`pgtext_rows_*\."a"`)
	for _, c := range []struct{ sql, before, form, inner, after string }{
		{"SELECT 1; -- done", "", reads, "SELECT 1", "; -- done"},
		{";WITH a AS (TABLE t) TABLE a", ";", reads, "WITH a AS (TABLE t) TABLE a", ""},
		{"(TABLE t) FOR UPDATE", "", reads, "(TABLE t) FOR UPDATE", ""},
		{"( (TABLE t) UNION (TABLE u) -- c\n)", "", reads, "(TABLE t) UNION (TABLE u)", ""},
		{"WITH update AS (TABLE t) TABLE update", "", reads, "WITH update AS (TABLE t) TABLE update", ""},
		{"WITH r AS (TABLE t) CYCLE n SET update USING delete TABLE r", "", reads, "WITH r AS (TABLE t) CYCLE n SET update USING delete TABLE r", ""},
		{"/*+ SeqScan(t) */ TABLE t /*route='/a'*/", "/*+ SeqScan(t) */ ", reads, "TABLE t", " /*route='/a'*/"},
		{"SELECT/*+ SeqScan(t) */n FROM t", "/*+ SeqScan(t) */ ", reads, "SELECT n FROM t", ""},
		{"SELECT 'a' /*+ late */ FROM t", "", reads, "SELECT 'a' /*+ late */ FROM t", ""},
		{"; /* a */ DELETE FROM t RETURNING * -- b", "; /* a */ WITH ", writes, "DELETE FROM t RETURNING *", " -- b"},
		{"((WITH d AS (DELETE FROM t RETURNING a) TABLE d))", "WITH d AS (DELETE FROM t RETURNING a) , ", writes, "TABLE d", ""},
		{"WITH d(a) AS (DELETE FROM t RETURNING a), delete AS (TABLE d) (TABLE delete)", "WITH d(a) AS (DELETE FROM t RETURNING a), delete AS (TABLE d) , ", writes, "(TABLE delete)", ""},
		{"WITH s AS (TABLE t) INSERT INTO u TABLE s RETURNING 1", "WITH s AS (TABLE t) , ", writes, "INSERT INTO u TABLE s RETURNING 1", ""},
		{"TABLE PGTEXT_ROWS_", "", reads + "__", "TABLE PGTEXT_ROWS_", ""},
	} {
		s, ok := Parse(c.sql, false)
		got := list.ReplaceAllString(condition.ReplaceAllString(s.Select([]Column{{Name: "a"}}), ""), "a")
		if want := c.before + fmt.Sprintf(c.form, c.inner) + c.after; !ok || got != want {
			t.Errorf("%s:\n got %s\nwant %s", c.sql, got, want)
		}
	}
}

func TestWhatCannotBeNested(t *testing.T) {
	for _, sql := range []string{
		"", ";", "FETCH ALL FROM c", "EXPLAIN SELECT 1", "(EXPLAIN SELECT 1)", "SELECT 1; SELECT 2",
		"SELECT 1) AS a, (SELECT 2", "SELECT (1", "WITH a AS (SELECT 1)",
	} {
		if _, ok := Parse(sql, false); ok {
			t.Errorf("%q was accepted", sql)
		}
	}
}

func TestOnlyAVerbWrites(t *testing.T) {
	for sql, want := range map[string]bool{
		"WITH rights(insert, n) AS (VALUES (true, 1)) TABLE rights":            false,
		"WITH a AS (SELECT count(*) delete FROM t) TABLE a":                    false,
		"WITH a AS (WITH update AS (TABLE t) TABLE update FOR UPDATE) TABLE a": false,
		"WITH a AS () TABLE a": false,
		"WITH a AS (TABLE t), b AS NOT MATERIALIZED ( /* c */ DELETE FROM t) TABLE a":            true,
		"WITH a AS (WITH b(n) AS (TABLE t) UPDATE t SET n = 1 FROM b RETURNING b.n) SELECT 1":    true,
		"WITH RECURSIVE a(n) AS (MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE) TABLE t": true,
	} {
		if s, ok := Parse(sql, false); !ok || s.Writes != want {
			t.Errorf("%s: got %t, %t", sql, s.Writes, ok)
		}
	}
}

func TestTag(t *testing.T) {
	for sql, want := range map[string]string{
		"insert INTO t TABLE u RETURNING 1": "INSERT 0 3", "WITH a AS (TABLE t) UPDATE t SET n = 1 RETURNING n": "UPDATE 3",
		"WITH d AS (DELETE FROM t RETURNING n) TABLE d": "SELECT 3",
	} {
		if s, _ := Parse(sql, false); s.Tag("SELECT 3") != want {
			t.Errorf("%s: got %s, want %s", sql, s.Tag("SELECT 3"), want)
		}
	}
}
