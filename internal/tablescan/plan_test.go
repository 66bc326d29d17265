package tablescan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// The extensions that keep rows elsewhere are not at hand, so these are the shapes of their plans.
func TestOnlyPlainScansAreSplitOrFiltered(t *testing.T) {
	scan := func(table string) string {
		return `{"Node Type": "Seq Scan", "Schema": "s", "Relation Name": "` + table + `"}`
	}
	for plan, wantSerial := range map[string]string{
		`{"Node Type": "Append", "Plans": [` + scan("t") + "," + scan("chunk") + `]}`:                       "",
		`{"Node Type": "Gather", "Plans": [{"Node Type": "Aggregate", "Parent Relationship": "InitPlan"}]}`: "",
		`{"Node Type": "Custom Scan", "Custom Plan Provider": "Citus Adaptive"}`:                            "Custom Scan Citus Adaptive",
		`{"Node Type": "Append", "Plans": [` + scan("t") + "," + scan("elsewhere") + `]}`:                   "s.elsewhere",
		`{"Node Type": "Append", "Plans": [{"Node Type": "Custom Scan", "Schema": "s", "Relation Name": "chunk",
			"Custom Plan Provider": "DecompressChunk", "Plans": [` + scan("compressed") + `]}]}`: "DecompressChunk",
	} {
		table := &Table{Name: "s.t", spec: &Spec{}, selected: []string{"a"}, relation: relation{kind: ordinaryTable, readable: true}, members: []*member{
			{qualifiedName: qualifiedName{"s", "t"}, oid: "1", heap: true}, {qualifiedName: qualifiedName{"s", "chunk"}, oid: "2", heap: true},
		}}
		e, err := parseExplanation(`[{"Plan": `+plan+`}]`, table)
		pgtest.Check(t, err)
		table.explanation = e
		s := &Scan{Tables: []*Table{table}, opts: Options{Jobs: 2}}
		pgtest.Check(t, s.planTable(table, nil, ""))
		if !strings.Contains(table.Serial, wantSerial) || (table.Serial == "") != (wantSerial == "") {
			t.Errorf("%s: Serial is %q, want %q", plan, table.Serial, wantSerial)
		}
		pgtest.Equal(t, "the ranges of a table that measures no pages", table.ranges.count(), 1)
		pgtest.Equal(t, plan+" is read without conditions", table.query(0) == `SELECT "a" FROM s.t`, wantSerial != "")
	}
}

func TestRangesHaveOpenEnds(t *testing.T) {
	for pages, want := range map[int64]string{0: "[]", 128: "[]", 257: "[< (128,0)][>= (128,0) < (256,0)][>= (256,0)]"} {
		got := make([]string, 3)
		for shard := range 2 {
			table := &Table{spec: &Spec{Shard: shard + 1, Shards: 2}, members: []*member{{pages: pages}}}
			r, _ := new(Scan).split(table)
			for i := range r.count() {
				got[int64(shard)+2*i] = fmt.Sprint(r.conditions(i, func(page string) string { return page }))
			}
		}
		short := strings.NewReplacer("ctid ", "")
		pgtest.Equal(t, fmt.Sprint(pages, " pages"), short.Replace(strings.Join(got, "")), want)
	}
}

func TestSplittingPaysForItsPlanning(t *testing.T) {
	for _, c := range []struct{ partitions, pages, last, want int64 }{
		{1000, 4, 4000, 1}, {1000, 1000, 1000, 15}, {10, 10000, 10000, 48}, {10, 20, 20, 20},
	} {
		table := &Table{spec: &Spec{}, members: []*member{{pages: c.last}}, pages: c.last + (c.partitions-1)*c.pages}
		for range c.partitions - 1 {
			table.members = append(table.members, &member{pages: c.pages})
		}
		r, _ := (&Scan{Tables: []*Table{table}, opts: Options{Jobs: 8}}).split(table)
		pgtest.Equal(t, fmt.Sprint("the ranges for ", c), r.count(), c.want)
	}
}

func TestLeadersOwnTablesComeFirstAndThenTheLargest(t *testing.T) {
	order := ""
	tables := []*Table{
		{Name: "small", Tasks: 1, pages: 1}, {Name: "large", Tasks: 2, pages: 900, locks: maxBatchLocks},
		{Name: "middle", Tasks: 1, pages: 30, locks: 1}, {Name: "own", Tasks: 1, whyLeaderOnly: "now()"},
	}
	for _, t := range tables {
		t.spec = new(Spec)
	}
	for _, b := range makeBatches(tables, false) {
		for tasks := b.claim(1); tasks != nil; tasks = b.claim(1) {
			order += fmt.Sprint(tasks[0].Table.Name, tasks[0].Index, " ")
		}
		order += fmt.Sprint(b.leaderOnly, b.isClaimed(), "; ")
	}
	pgtest.Equal(t, "the tasks", order, "own0 true true; large0 large1 false true; middle0 small0 false true; ")
}

func TestTinyTablesAreClaimedInShares(t *testing.T) {
	var tables []*Table
	for range 200 {
		spec := new(Spec)
		tables = append(tables, &Table{spec: spec, Tasks: 1, ranges: oneRange(spec), relation: relation{kind: ordinaryTable}, members: []*member{{}}})
	}
	for connections, want := range map[int]string{1: "[128 72]", 3: "[67 67 66]"} {
		b := makeBatches(tables, false)[0]
		var counts []int
		for tasks := b.claim(connections); tasks != nil; tasks = b.claim(connections) {
			counts = append(counts, len(tasks))
		}
		pgtest.Equal(t, fmt.Sprint("the claims of ", connections, " connections"), fmt.Sprint(counts), want)
	}
}
