package tablescan

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// A verdictCase makes some relations, takes a snapshot, and makes a change. In its SQL, {s} is the test's schema and
// {o} another.
type verdictCase struct {
	setup, change string
	// read is a query that the transaction runs after the change. The relation t is judged if it reads that.
	read string
	// member makes t a member of the Scan, which is judged in any case.
	member bool
}

// gives fails the test unless the relation t gets this verdict, which may be nil.
func (c verdictCase) gives(t *testing.T, want *verdict) {
	t.Helper()
	ctx, dsn := context.Background(), pgtest.DSN(t)
	oracle := pgtest.NewOracle(t, dsn)
	value := func(query string) string { return strings.TrimSpace(oracle.CSV(query)) }
	schema := value("SELECT current_schema()")
	expand := strings.NewReplacer("{s}", schema, "{o}", schema+"_o").Replace
	oracle.Run(expand("CREATE SCHEMA {o}; " + c.setup))
	defer oracle.Run(expand("DROP SCHEMA {o} CASCADE"))
	var s suspects
	if c.member {
		s.members = []string{value("SELECT 't'::regclass::oid")}
	}

	tx, err := Begin(ctx, pgtest.Open(t, pgtest.Drivers[0], dsn), TxOptions{Modes: "ISOLATION LEVEL REPEATABLE READ"})
	pgtest.Check(t, err)
	defer tx.Close()
	pgtest.Check(t, tx.exec(ctx, "SELECT")) // takes the snapshot
	oracle.Run(expand(c.change))
	pgtest.Check(t, tx.exec(ctx, "SELECT;"+c.read))

	changes, err := tx.findChanges(ctx, s)
	pgtest.Check(t, err)
	got, wanted := "none", "none"
	for _, change := range changes {
		if change.table == "t" {
			got = change.what
		}
	}
	if want != nil {
		wanted = want.what
	}
	pgtest.Equal(t, fmt.Sprintf("the verdict after %q", c.change), got, wanted)
}

const (
	plainTable  = "CREATE TABLE t (a int, b int);"
	partitioned = "CREATE TABLE p (a int, b int) PARTITION BY LIST (a);"
	parentOfOne = "CREATE TABLE parent (a int); CREATE TABLE sibling () INHERITS (parent);"
)

func TestVerdictCreated(t *testing.T) {
	t.Parallel()
	verdictCase{change: plainTable, read: "TABLE t"}.gives(t, &created)
	verdictCase{change: plainTable}.gives(t, nil)
}

func TestVerdictDropped(t *testing.T) {
	t.Parallel()
	verdictCase{setup: plainTable, change: "DROP TABLE t", member: true}.gives(t, &dropped)
	verdictCase{setup: plainTable, change: "BEGIN; DROP TABLE t; ROLLBACK", member: true}.gives(t, nil)
}

func TestVerdictRenamed(t *testing.T) {
	t.Parallel()
	verdictCase{setup: plainTable, change: "ALTER TABLE t RENAME TO u", read: "TABLE u"}.gives(t, &renamed)
	verdictCase{setup: plainTable, change: "ALTER TABLE t SET SCHEMA {o}", member: true}.gives(t, &renamed)
	verdictCase{setup: plainTable, change: "ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME TO t", member: true}.gives(t, nil)
}

func TestVerdictSwapped(t *testing.T) {
	t.Parallel()
	const swap = "ALTER SCHEMA {s} RENAME TO {o}_2; ALTER SCHEMA {o} RENAME TO {s}; ALTER SCHEMA {o}_2 RENAME TO {o};"
	verdictCase{setup: plainTable + "CREATE TABLE {o}.t ()", change: swap + swap, read: "TABLE t"}.gives(t, &swapped)
	verdictCase{setup: "CREATE TABLE t (); CREATE TABLE {o}.t ()", change: "GRANT USAGE ON SCHEMA {o} TO PUBLIC", read: "TABLE t"}.gives(t, nil)
}

func TestVerdictAttached(t *testing.T) {
	t.Parallel()
	const (
		attach     = "ALTER TABLE p ATTACH PARTITION t DEFAULT;"
		statistics = "ALTER TABLE t ALTER a SET STATISTICS 500"
	)
	verdictCase{setup: plainTable + partitioned, change: attach, read: "TABLE p"}.gives(t, &attached)
	verdictCase{setup: plainTable + partitioned + attach, change: "ALTER TABLE p DETACH PARTITION t", read: "TABLE t"}.gives(t, &attached)
	verdictCase{setup: plainTable + parentOfOne, change: "ALTER TABLE t INHERIT parent", read: "TABLE parent"}.gives(t, &attached)
	verdictCase{setup: plainTable + "CREATE TABLE first (a int)", change: "ALTER TABLE t INHERIT first", read: "TABLE first"}.gives(t, &attached)

	verdictCase{setup: plainTable + partitioned, change: attach, member: true}.gives(t, nil)
	verdictCase{setup: plainTable + partitioned + attach, change: statistics, read: "TABLE p"}.gives(t, nil)
	verdictCase{setup: plainTable + "CREATE TABLE child () INHERITS (t)", change: statistics, read: "TABLE t"}.gives(t, nil)
}

func TestVerdictRewritten(t *testing.T) {
	t.Parallel()
	verdictCase{setup: plainTable, change: "TRUNCATE t", read: "TABLE t"}.gives(t, &rewritten)
	verdictCase{setup: plainTable, change: "ALTER TABLE t ALTER a TYPE int8", member: true}.gives(t, &rewritten)
	verdictCase{setup: plainTable, change: "DELETE FROM t; ALTER TABLE t ADD c int DEFAULT 1", read: "TABLE t"}.gives(t, nil)
}

func TestVerdictColumnChanged(t *testing.T) {
	t.Parallel()
	verdictCase{setup: plainTable, change: "ALTER TABLE t RENAME a TO c", read: "TABLE t"}.gives(t, &columnChanged)
	verdictCase{setup: plainTable, change: "ALTER TABLE t DROP b", member: true}.gives(t, &columnChanged)
	verdictCase{setup: plainTable, change: "GRANT SELECT (a) ON t TO PUBLIC", member: true}.gives(t, nil)
}

func TestVerdictLostChild(t *testing.T) {
	t.Parallel()
	const setup = "CREATE TABLE t (a int) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF t FOR VALUES IN (1)"
	verdictCase{setup: setup, change: "ALTER TABLE t DETACH PARTITION part", read: "TABLE t"}.gives(t, &lostChild)
	verdictCase{setup: plainTable + "CREATE TABLE child () INHERITS (t)", change: "DROP TABLE child", member: true}.gives(t, &lostChild)
	verdictCase{setup: setup, change: "CREATE TABLE more PARTITION OF t DEFAULT", read: "TABLE t"}.gives(t, nil)
}

func TestVerdictReplaced(t *testing.T) {
	t.Parallel()
	const setup = "CREATE VIEW t AS SELECT 1 AS a"
	verdictCase{setup: setup, change: "CREATE OR REPLACE VIEW t AS SELECT 2 AS a", read: "TABLE t"}.gives(t, &replaced)
	verdictCase{setup: setup, change: "GRANT SELECT ON t TO PUBLIC", read: "TABLE t"}.gives(t, nil)
}
