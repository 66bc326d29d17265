package nest

import (
	"strings"
	"testing"
)

func TestSelect(t *testing.T) {
	const writes = ") SELECT x FROM pgtext_rows"
	for sql, want := range map[string]string{
		"SELECT 1; -- done":                     "SELECT x FROM (SELECT 1) AS pgtext_rows",
		";WITH a AS (TABLE t) TABLE a":          "SELECT x FROM (WITH a AS (TABLE t) TABLE a) AS pgtext_rows",
		"(TABLE t) FOR UPDATE":                  "SELECT x FROM ((TABLE t) FOR UPDATE) AS pgtext_rows",
		"WITH update AS (TABLE t) TABLE update": "SELECT x FROM (WITH update AS (TABLE t) TABLE update) AS pgtext_rows",
		"; /* a */ DELETE FROM t RETURNING *":   " /* a */ WITH pgtext_rows AS (DELETE FROM t RETURNING *" + writes,
		"WITH d(a) AS (DELETE FROM t RETURNING a), delete AS (TABLE d) (TABLE delete)": "WITH d(a) AS (DELETE FROM t RETURNING a), delete AS (TABLE d) , pgtext_rows AS ((TABLE delete)" + writes,
		"WITH s AS (TABLE t) INSERT INTO u TABLE s RETURNING 1":                        "WITH s AS (TABLE t) , pgtext_rows AS (INSERT INTO u TABLE s RETURNING 1" + writes,

		"": "", "FETCH ALL FROM c": "", "EXPLAIN SELECT 1": "", "SELECT 1; SELECT 2": "", "SELECT 1) AS a, (SELECT 2": "", "WITH a AS (SELECT 1)": "",
	} {
		got := ""
		if s, ok := Parse(sql, false); ok {
			got, _, _ = strings.Cut(s.Select([]Column{{"a", 23}}, "true", func(int, string) string { return "x" }), " WHERE CASE")
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", sql, got, want)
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
