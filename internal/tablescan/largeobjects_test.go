package tablescan_test

import (
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestNoticeNamesTablesThatReferToLargeObjects(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run(`CREATE DOMAIN blob AS oid; CREATE TABLE docs AS SELECT 1 AS id, lo_from_bytea(0, 'x') AS body;
			CREATE TABLE images AS SELECT body::blob FROM docs; CREATE TABLE numbers AS SELECT 1::oid; CREATE VIEW v AS TABLE docs`)
		defer w.Run("SELECT lo_unlink(body) FROM docs")
		notice := func(spec export.TableSpec) string { return w.tables(export.Options{}, spec).Stats.Notice }
		w.says("a schema's", notice(export.TableSpec{Schema: w.schema}), "that "+w.schema+".docs, "+w.schema+".images may refer to")
		w.says("a query's", notice(export.TableSpec{Name: "q", Query: "TABLE images"}), "does not carry large objects")
		w.says("a view's", w.gives(w.rowsOf("TABLE v"), export.TableSpec{Name: "v"}, nil).Notice, "does not carry large objects")
		pgtest.Equal(w.T, "without the column", notice(without("docs", "body")), "")
		pgtest.Equal(w.T, "for other numbers", notice(export.TableSpec{Name: "numbers"}), "")
	})
}
