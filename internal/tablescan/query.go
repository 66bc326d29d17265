package tablescan

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// query returns the query for this shard's range i.
func (t *Table) query(i int64) string {
	if t.IsQuery() {
		return t.statement()
	}
	if t.hands != nil {
		return t.selectFrom(t.selectList(), t.hands[i], nil)
	}
	conditions := t.ranges.conditions(i, func(page string) string {
		if t.guardsBounds() {
			return t.ifSameTable(t.members[0], page, "tid")
		}
		return "'" + page + "'::pg_catalog.tid"
	})
	if t.plain && t.hasMembersToName() {
		conditions = append(conditions, t.membersCondition())
	}
	return t.selectWhere(conditions...)
}

// selectWhere returns a query for the table's rows that meet the conditions and its filter, which comes last, where
// whereError expects it.
func (t *Table) selectWhere(conditions ...string) string {
	for _, filter := range []string{t.extensionFilter, t.spec.Where} {
		if filter != "" {
			conditions = append(conditions, "("+filter+afterWhere)
		}
	}
	return t.selectFrom(t.selectList(), t.members, conditions)
}

func (t *Table) selectList() string {
	if t.selected == nil {
		return "*"
	}
	return strings.Join(collect(t.selected, sqlscan.QuoteName), ", ")
}

// afterWhere closes the filter. The newline ends a comment.
const afterWhere = "\n)"

// selectFrom reads through the table itself, so that its privileges and row security hold, unless it is direct.
// Then it reads the given members.
func (t *Table) selectFrom(list string, members []*member, conditions []string) string {
	alias := sqlscan.QuoteName(t.members[0].table)
	from := func(relation string, m *member) string {
		conditions := conditions
		if t.guarded != "" && !t.guardsBounds() {
			conditions = append([]string{t.ifSameTable(m, "true", "bool")}, conditions...)
		}
		if len(conditions) > 0 {
			relation += " WHERE " + strings.Join(conditions, " AND ")
		}
		return "SELECT " + list + " FROM " + relation
	}
	if !t.direct {
		return from(t.from(), t.members[0])
	}
	return strings.Join(collect(members, func(m *member) string { return from("ONLY "+m.name+" AS "+alias, m) }), " UNION ALL ")
}

// from names the table for a FROM clause. ONLY also keeps out a first child that it gains after the snapshot.
func (t *Table) from() string {
	if t.only || t.plain && !t.hasChildren() {
		return "ONLY " + t.Name
	}
	return t.Name
}

func (t *Table) hasChildren() bool {
	return t.kind == partitionedTable || len(t.members)+len(t.leftOut) > 1
}

func (t *Table) hasMembersToName() bool { return !t.only && !t.direct && t.hasChildren() }

// mayNameMembers reports whether reading each member directly gives the rows that reading through the table would.
func (t *Table) mayNameMembers() bool {
	return !slices.ContainsFunc(t.members, func(m *member) bool { return !m.heap || !m.readable || m.rowSecurity })
}

const anotherTable = "pgtext: this name means another table now"

// ifSameTable returns SQL for a value that makes a query fail before its first row if the name in its FROM has come to
// mean another table, as after ALTER SCHEMA RENAME, which no lock on a table prevents. The row type tells which table the
// parser found, however soon the name changes back. The failure is that of the cast. The test passes on any other
// server, since an extension may send the query to one that has other OIDs.
func (t *Table) ifSameTable(m *member, value, typeName string) string {
	return fmt.Sprintf("CASE WHEN pg_catalog.pg_typeof(CASE WHEN false THEN %s.* END)::oid = '%s' OR %s <> %s THEN '%s' ELSE '%s' END::pg_catalog.%s",
		sqlscan.QuoteName(t.members[0].table), m.rowType, serverStart, t.guarded, value, anotherTable, typeName)
}

// guardsBounds reports whether that test stands in the bounds of each range. As a condition of its own it runs once too,
// but puts one more step in each row's way, which costs up to 7%. No row gets past a bound untested, and for a table
// without rows the planner's estimate meets the failure. A filter or a small partition can make a bound run for each row.
func (t *Table) guardsBounds() bool {
	return t.guarded != "" && t.ranges.total > 1 && !t.hasChildren() && t.ownSQL() == ""
}

// explainRename returns the cause of an error from ifSameTable, and any other error as it is.
func (t *Table) explainRename(err error) error {
	if source.SQLState(err) == invalidText && strings.Contains(err.Error(), anotherTable) {
		return fmt.Errorf("export: %s has been renamed since the snapshot, and another table has its name", t.Name)
	}
	return err
}

// membersCondition keeps out excluded partitions, and those that are attached after the snapshot.
//
// With tableoid = ANY (…) the planner would go through the whole list for each partition. It does not look into
// width_bucket, which is a binary search that counts the bounds up to its argument. Each OID gives the bounds OID
// and OID+1, so the count is odd exactly for the members.
func (t *Table) membersCondition() string {
	oids := collect(t.members, func(m *member) uint64 {
		oid, _ := strconv.ParseUint(m.oid, 10, 32) // the server sends digits
		return oid
	})
	slices.Sort(oids)
	var bounds []string
	for _, oid := range oids {
		bounds = append(bounds, strconv.FormatUint(oid, 10))
		if oid < math.MaxUint32 {
			bounds = append(bounds, strconv.FormatUint(oid+1, 10))
		}
	}
	return "pg_catalog.width_bucket(tableoid, '{" + strings.Join(bounds, ",") + "}'::oid[]) % 2 <> 0"
}

// mayReadOthers reports whether the table's queries could take rows from a relation that is none of its members.
func (t *Table) mayReadOthers() bool { return t.guarded == "" || !t.plain && !t.only || t.hasSubquery }
