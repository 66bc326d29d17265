package tablescan

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A planNode is a node of EXPLAIN's JSON.
type planNode struct {
	Type         string `json:"Node Type"`
	Relationship string `json:"Parent Relationship"`
	Provider     string `json:"Custom Plan Provider"`
	Schema       string
	Table        string `json:"Relation Name"`
	Plans        []planNode
}

// An explanation is what the server's plan shows of how it reads a table.
//
// An extension can keep a table's rows elsewhere, in compressed form or on other servers, while the catalog shows an
// empty heap table. Such rows have no page number or tableoid to select them by, and only the plan tells.
type explanation struct {
	// oddNode names a node that is not a plain scan, or is empty.
	oddNode string
	// strangers are the scanned relations that the snapshot does not have as the table's partitions or children.
	strangers []qualifiedName
}

// explain asks for the plan without the filter, so that the answer is the same for all shards.
func (tx *Tx) explain(ctx context.Context, t *Table) (*explanation, error) {
	text, err := tx.askValue(ctx, "EXPLAIN (FORMAT JSON, VERBOSE, COSTS OFF) "+t.selectFrom("", t.members, nil))
	if err != nil {
		return nil, err
	}
	return parseExplanation(text, t)
}

func parseExplanation(text string, t *Table) (*explanation, error) {
	var queries []struct{ Plan planNode }
	if err := json.Unmarshal([]byte(text), &queries); err != nil {
		return nil, fmt.Errorf("export: cannot read the server's plan for %s: %w", t.Name, err)
	}
	if len(queries) != 1 {
		return &explanation{oddNode: "rule"}, nil
	}
	isRead := map[qualifiedName]bool{}
	for _, m := range t.members {
		isRead[m.asInJSON()] = true
	}
	for _, m := range t.leftOut {
		isRead[m.asInJSON()] = false
	}
	e := new(explanation)
	e.add(queries[0].Plan, isRead)
	return e, nil
}

// add looks at a node and those below it. isRead has the table's members, and is false for those that are left out.
func (e *explanation) add(node planNode, isRead map[qualifiedName]bool) {
	if node.Relationship == "InitPlan" || node.Relationship == "SubPlan" {
		return // a subquery of a row security policy
	}
	if node.Table != "" {
		name := qualifiedName{node.Schema, node.Table}.asInJSON()
		read, known := isRead[name]
		if !known {
			e.strangers = append(e.strangers, name)
		}
		if !read {
			return
		}
	}
	switch node.Type {
	case "Seq Scan", "Index Scan", "Index Only Scan", "Bitmap Heap Scan", "Tid Scan", "Tid Range Scan":
	case "Append", "Merge Append", "Gather", "Result", "Subquery Scan":
		for _, child := range node.Plans {
			e.add(child, isRead)
		}
	default:
		e.oddNode = strings.TrimSpace(node.Type + " " + node.Provider)
	}
}

// firstStranger returns a stranger that is not just a partition or a child from after the snapshot.
func (e *explanation) firstStranger(changes []*change) (name qualifiedName, found bool) {
	for _, name := range e.strangers {
		if !slices.ContainsFunc(changes, func(c *change) bool { return c.newcomer && c.asInJSON() == name }) {
			return name, true
		}
	}
	return qualifiedName{}, false
}

// asInJSON returns the name in a form that is the same for the catalog and a plan. EXPLAIN has its own name for the
// temporary schema, and encoding/json replaces each byte that is not UTF-8.
func (n qualifiedName) asInJSON() qualifiedName {
	if strings.HasPrefix(n.schema, "pg_temp_") {
		n.schema = "pg_temp"
	}
	return qualifiedName{string([]rune(n.schema)), string([]rune(n.table))}
}
