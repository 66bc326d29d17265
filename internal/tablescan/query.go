package tablescan

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// query returns the query for this shard's range i.
func (t *Table) query(i int64) string {
	if t.IsQuery() {
		return t.statement()
	}
	if t.groups != nil {
		return t.selectFrom(t.selectList(), t.groups[i], nil)
	}
	conditions := t.ranges.conditions(i, func(page string) string {
		if t.checksNameInBounds() {
			return t.ifSameTable(t.members[0], page, "tid")
		}
		return "'" + page + "'::pg_catalog.tid"
	})
	if t.plainPlan && t.needsMembersCondition() {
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

// selectFrom returns a query that reads through the table itself, so that its privileges and row security hold. If the
// table's queries name its members, it reads the given ones.
func (t *Table) selectFrom(list string, members []*member, conditions []string) string {
	alias := sqlscan.QuoteName(t.members[0].table)
	from := func(relation string, m *member) string {
		conditions := conditions
		if t.checksName() && !t.checksNameInBounds() {
			conditions = append([]string{t.ifSameTable(m, "true", "bool")}, conditions...)
		}
		if len(conditions) > 0 {
			relation += " WHERE " + strings.Join(conditions, " AND ")
		}
		return "SELECT " + list + " FROM " + relation
	}
	if !t.namesMembers {
		return from(t.from(), t.members[0])
	}
	return strings.Join(collect(members, func(m *member) string { return from("ONLY "+m.name+" AS "+alias, m) }), " UNION ALL ")
}

// from names the table for a FROM clause. ONLY also keeps out a first child that it gains after the snapshot.
func (t *Table) from() string {
	if t.only || t.plainPlan && !t.hasChildren() {
		return "ONLY " + t.Name
	}
	return t.Name
}

func (t *Table) hasChildren() bool {
	return t.kind == partitionedTable || len(t.members)+len(t.leftOut) > 1
}

// needsMembersCondition reports whether a query on the table reads whatever partitions and children it has by then.
func (t *Table) needsMembersCondition() bool { return !t.only && !t.namesMembers && t.hasChildren() }

// mayNameMembers reports whether reading each member directly gives the rows that reading through the table would.
func (t *Table) mayNameMembers() bool {
	return !slices.ContainsFunc(t.members, func(m *member) bool { return !m.heap || !m.readable || m.rowSecurity })
}

const anotherTable = "pgtext: this name means another table now"

// checksName reports whether the table's queries make sure that its name still means this table. No lock on a table
// keeps ALTER SCHEMA RENAME from giving its name to another.
func (t *Table) checksName() bool { return t.serverStart != "" }

// ifSameTable returns SQL for value, cast to a type. If the name in the query's FROM has come to mean another table than
// m, the cast gets a text that it cannot read, and so the query fails before its first row.
//
// The row type tells which table the parser found, however soon the name changes back. The test passes on any other
// server, since an extension may send the query to one that has other OIDs.
func (t *Table) ifSameTable(m *member, value, typeName string) string {
	rowType := fmt.Sprintf("pg_catalog.pg_typeof(CASE WHEN false THEN %s.* END)::oid", sqlscan.QuoteName(t.members[0].table))
	passes := fmt.Sprintf("%s = '%s' OR %s <> %s", rowType, m.rowType, serverStart, t.serverStart)
	return fmt.Sprintf("CASE WHEN %s THEN '%s' ELSE '%s' END::pg_catalog.%s", passes, value, anotherTable, typeName)
}

// checksNameInBounds reports whether ifSameTable stands in the bounds of each range, and not as a condition of its own.
//
// Such a condition puts one more step in each row's way, which costs up to 7%. In a bound the test is free, and no row
// gets past it. For a table without rows, the planner runs it to make its estimate. But with a filter or a small
// partition the server may compute a bound for each row, so those get the condition.
func (t *Table) checksNameInBounds() bool {
	return t.checksName() && t.ranges.total > 1 && !t.hasChildren() && t.ownSQL() == ""
}

// explainRename returns the cause of an error from ifSameTable, and any other error as it is.
func (t *Table) explainRename(err error) error {
	if servererror.Code(err) == invalidText && strings.Contains(err.Error(), anotherTable) {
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
func (t *Table) mayReadOthers() bool {
	readsOnlyMembers := t.plainPlan || t.only
	return !t.checksName() || !readsOnlyMembers || t.hasSubquery
}
