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

// query returns the query for this shard's range i. It always reads through the table itself and never from a
// partition, so that the table's privileges, row security and column order hold.
func (t *Table) query(i int64) string {
	conditions := t.ranges.conditions(i)
	if t.plain {
		conditions = append(conditions, t.sameTableCondition())
		if t.hasMembersToName() {
			conditions = append(conditions, t.membersCondition())
		}
	}
	return t.selectWhere(conditions...)
}

// selectWhere puts the filter last, where whereError expects it.
func (t *Table) selectWhere(conditions ...string) string {
	if strings.TrimSpace(t.spec.Where) != "" {
		conditions = append(conditions, "("+t.spec.Where+afterWhere)
	}
	query := "SELECT " + t.selectList + " FROM " + t.from()
	if len(conditions) > 0 {
		query += " WHERE " + strings.Join(conditions, " AND ")
	}
	return query
}

// afterWhere closes the filter. The newline ends a comment.
const afterWhere = "\n)"

// from names the table for a FROM clause. ONLY also keeps out a first child that it gains after the snapshot.
func (t *Table) from() string {
	if t.only || t.plain && !t.hasMembersToName() {
		return "ONLY " + t.Name
	}
	return t.Name
}

func (t *Table) hasMembersToName() bool {
	return !t.only && (t.kind == partitionedTable || len(t.members)+len(t.leftOut) > 1)
}

// writeSelectList names the snapshot's columns, since * would include those that have been added since.
// A schema's tables go without their generated columns, which COPY FROM does not take.
func (t *Table) writeSelectList(oneQuery bool) string {
	var quoted []string
	switch {
	case len(t.spec.Columns) > 0:
		for _, name := range t.spec.Columns {
			quoted = append(quoted, sqlscan.QuoteName(name))
		}
	case oneQuery:
		return "*"
	default:
		for _, c := range t.columns {
			if !c.system && (t.IsNamed() || !c.generated) {
				quoted = append(quoted, sqlscan.QuoteName(c.name))
			}
		}
	}
	return strings.Join(quoted, ", ")
}

const anotherTable = "pgtext: this name means another table now"

// sameTableCondition makes the query fail before its first row if the table's name has come to mean another table,
// as after ALTER SCHEMA RENAME, which no lock on a table prevents. The planner works it out once, and the failure is
// that of the cast. It is only for plain scans: an extension might send it to a server that has other OIDs.
func (t *Table) sameTableCondition() string {
	return fmt.Sprintf("CASE WHEN %s::pg_catalog.regclass::oid = '%s' THEN true ELSE '%s'::text::bool END", t.literal, t.oid, anotherTable)
}

// explainRename returns the cause of an error from sameTableCondition, and any other error as it is.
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
	oids := make([]uint64, len(t.members))
	for i, m := range t.members {
		oids[i], _ = strconv.ParseUint(m.oid, 10, 32) // the server sends digits
	}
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

// hasSubquery reports whether the table is a view, or its filter has a query in it.
func (t *Table) hasSubquery() bool {
	for token := range sqlscan.Tokens(t.spec.Where) {
		if token.Is("SELECT") || token.Is("TABLE") {
			return true
		}
	}
	return t.kind == view
}

// mayReadOthers reports whether the table's queries could take rows from a relation that is none of its members.
// A subquery or a function in the filter needs a parenthesis.
func (t *Table) mayReadOthers() bool {
	return !t.plain || t.rowSecurity || strings.Contains(t.spec.Where, "(")
}
