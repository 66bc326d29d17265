package tablescan

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A dependence is what can decide which rows a table's query gives, besides the snapshot and the settings that
// helpers compare. It is judged by whatever the words in the SQL could name, so a mistake only costs speed.
type dependence uint8

const (
	// onSession is for any policy, view or user's function, since it may read a setting that an application has made up.
	onSession dependence = iota + 1
	// onClock is for SQL that leads to now() or its like, which is another moment in each transaction, or to code that
	// cannot be read.
	onClock
)

var (
	clockWords = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday|current_(date|time|timestamp)|localtime(stamp)?|` +
		`(transaction|statement|clock)_timestamp|timeofday|execute)\b|\bage"?\s*\(`)
	queryWords        = regexp.MustCompile(`(?i)\b(select|table|function|execute)\b`)
	wordsAndOperators = regexp.MustCompile(`[\w$[:^ascii:]]+|[-+*/<>=~!@#%^&|?]+`)
)

// definitionsQuery returns the SQL behind some names, for all that may read more than its arguments. Code that cannot
// be read is given as "execute". A table of the Scan goes by the name oid_N.
const definitionsQuery = `
	WITH names(name) AS (SELECT pg_catalog.unnest($1::text::name[]))
	SELECT proname, CASE WHEN p.oid >= 16384 AND lanname IN ('sql', 'plpgsql') THEN pg_catalog.pg_get_functiondef(p.oid)
		WHEN p.oid >= 16384 THEN 'execute' END
	FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
	WHERE proname IN (TABLE names) AND CASE WHEN p.oid >= 16384 THEN provolatile <> 'i' OR lanname NOT IN ('c', 'internal')
		ELSE provolatile <> 'i' AND proparallel <> 's' AND proname <> 'age' OR proname = 'current_setting' END
	UNION ALL SELECT name, CASE WHEN relkind = 'v' THEN pg_catalog.pg_get_viewdef(c.oid) ELSE (
		SELECT pg_catalog.string_agg(pg_catalog.pg_get_expr(polqual, polrelid), ' ') FROM pg_catalog.pg_policy WHERE polrelid = c.oid) END
	FROM pg_catalog.pg_class c, pg_catalog.unnest(ARRAY[relname, ('oid_' || c.oid)::name]) name
	WHERE name IN (TABLE names) AND (relkind IN ('v', 'f') OR relnamespace = pg_catalog.pg_my_temp_schema() OR relrowsecurity)
		AND (name <> relname OR relnamespace = pg_catalog.pg_my_temp_schema() OR pg_catalog.pg_table_is_visible(c.oid)
			OR relnamespace IN (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname IN (TABLE names)))
	UNION ALL SELECT name, code::text FROM (
		SELECT oprname, oprcode FROM pg_catalog.pg_operator
		UNION ALL SELECT typname, castfunc FROM pg_catalog.pg_cast JOIN pg_catalog.pg_type t ON t.oid = casttarget
	) calls(name, code) JOIN pg_catalog.pg_proc p ON p.oid = code WHERE name IN (TABLE names) AND p.oid >= 16384 AND provolatile <> 'i'`

// findDependences sets dependsOn and hasSubquery in each of the tables.
func (tx *Tx) findDependences(ctx context.Context, tables []*Table) error {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return t.ownSQL() == "" })
	if len(tables) == 0 {
		return nil
	}
	definitions := map[string][]string{}
	err := tx.briefly(ctx, func() error { // printing a view locks its tables
		for asked := 0; ; {
			_, names := follow(collect(tables, (*Table).ownSQL), definitions)
			if len(names) <= asked {
				return nil
			}
			rows, err := tx.ask(ctx, definitionsQuery, array(names))
			if err != nil {
				return err
			}
			asked, definitions = len(names), map[string][]string{}
			for _, row := range rows {
				definitions[row[0]] = append(definitions[row[0]], row[1])
			}
		}
	})
	// A hardened server may hide pg_proc, or a view may just have been dropped. Shards must all get the same answer.
	state := source.SQLState(err)
	hidden := state == insufficientPrivilege || state != "" && !slices.ContainsFunc(tables, func(t *Table) bool { return t.spec.Shards > 1 })
	if err != nil && !hidden {
		return err
	}
	for _, t := range tables {
		texts, _ := follow([]string{t.ownSQL()}, definitions)
		if t.hasSubquery = hidden || slices.ContainsFunc(texts, queryWords.MatchString); len(texts) > 1 {
			t.dependsOn = onSession
		}
		for _, arg := range t.spec.Args {
			text, _ := json.Marshal(arg) // only to find a string such as "today", also behind a pointer or in a slice
			texts = append(texts, string(text))
		}
		if hidden || slices.ContainsFunc(texts, clockWords.MatchString) {
			t.dependsOn = onClock
		}
	}
	return nil
}

// ownSQL is where the search for a table's dependence starts. It is empty if nothing but its pages is read.
func (t *Table) ownSQL() string {
	if t.IsQuery() {
		return t.spec.Query
	}
	if t.kind == view || t.members[0].rowSecurity {
		return "oid_" + t.oid + " " + t.spec.Where + " " + t.extensionFilter
	}
	return strings.TrimSpace(t.spec.Where + " " + t.extensionFilter)
}

// follow adds to texts the definitions of the names in them, and so on. It also returns all those names.
func follow(texts []string, definitions map[string][]string) (_, names []string) {
	seen := map[string]bool{}
	for i := 0; i < len(texts); i++ {
		// What lies between any two double quotes may be a name too.
		for _, name := range append(wordsAndOperators.FindAllString(sqlscan.Fold(texts[i]), -1), strings.Split(texts[i], `"`)...) {
			if !seen[name] {
				seen[name], names, texts = true, append(names, name), append(texts, definitions[name]...)
			}
		}
	}
	return texts, names
}
