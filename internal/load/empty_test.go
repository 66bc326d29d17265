package load_test

import (
	"testing"

	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestTruncateFreezesTheRowsOfEmptyTablesWhereItCan(t *testing.T) {
	w := newWorld(t, `CREATE TABLE bare (n int); CREATE TABLE referenced (n int PRIMARY KEY); CREATE TABLE outside (n int REFERENCES referenced)`,
		"INSERT INTO bare VALUES (1); INSERT INTO referenced VALUES (1)")
	// ANALYZE counts the pages that COPY has frozen.
	const frozen = "SELECT relname FROM pg_class WHERE relnamespace = current_schema::regnamespace AND relallvisible > 0"
	w.export("bare", "referenced")
	check(t, w.load(load.Options{Truncate: true}))
	pgtest.Equal(t, "frozen tables", w.value(frozen), "bare")

	w.remake(w.ddl)
	check(t, w.load(load.Options{}))
	pgtest.Equal(t, "frozen tables without --truncate", w.value(frozen), "")

	w.remake(w.ddl)
	w.becomeRole() // which may not truncate
	check(t, w.load(load.Options{Truncate: true}))
	pgtest.Equal(t, "rows", w.value("TABLE bare"), "1")
}
