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
// helpers compare. It is judged by the names in the SQL, whatever their schema, so a mistake only costs speed.
type dependence uint8

const (
	// onSession is for any policy, view or user's function, since it may read a setting that an application has made up.
	onSession dependence = iota + 1
	// onClock is for SQL that leads to now() or its like, which is another moment in each transaction, or to code that
	// cannot be read.
	onClock
)

type alikeKey struct{}

// WithAlikeConnections tells a Scan that all the connections of its pool have had the same statements, so that a
// policy or a function finds the same settings on each. Only a program that owns the pool can know that.
func WithAlikeConnections(ctx context.Context) context.Context {
	return context.WithValue(ctx, alikeKey{}, true)
}

var (
	clockWords = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday|current_(date|time|timestamp)|localtime(stamp)?|` +
		`(transaction|statement|clock)_timestamp|timeofday|execute)\b|\bage"?\s*\(`)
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
	WHERE name IN (TABLE names) AND (relkind IN ('v', 'f') OR relpersistence = 't' OR relrowsecurity)
	UNION ALL SELECT name, code::text FROM (
		SELECT oprname, oprcode FROM pg_catalog.pg_operator
		UNION ALL SELECT typname, castfunc FROM pg_catalog.pg_cast JOIN pg_catalog.pg_type t ON t.oid = casttarget
	) calls(name, code) JOIN pg_catalog.pg_proc p ON p.oid = code WHERE name IN (TABLE names) AND p.oid >= 16384 AND provolatile <> 'i'`

// findDependences sets dependsOn in each of the tables.
func (tx *Tx) findDependences(ctx context.Context, tables []*Table) error {
	tables = slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return t.ownSQL() == "" })
	if len(tables) == 0 {
		return nil
	}
	definitions := map[string][]string{}
	err := tx.briefly(ctx, func() error { // printing a view locks its tables
		_, err := follow(collect(tables, (*Table).ownSQL), definitions, func(names []string) ([][]string, error) {
			return tx.ask(ctx, definitionsQuery, array(names))
		})
		return err
	})
	// A hardened server may hide pg_proc, or a view may just have been dropped. Shards must all get the same answer.
	state := source.SQLState(err)
	hidden := state == insufficientPrivilege || state != "" && !tx.imported
	if err != nil && !hidden {
		return err
	}
	for _, t := range tables {
		texts, _ := follow([]string{t.ownSQL()}, definitions, func([]string) ([][]string, error) { return nil, nil })
		if len(texts) > 1 {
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
	if t.kind == view || t.members[0].rowSecurity {
		return "oid_" + t.oid + " " + t.spec.Where + " " + t.extensionFilter
	}
	return strings.TrimSpace(t.spec.Where + " " + t.extensionFilter)
}

// follow adds to texts the definitions of the names in them, and so on. It looks up those that are not known yet.
func follow(texts []string, known map[string][]string, lookUp func(names []string) ([][]string, error)) ([]string, error) {
	seen := map[string]bool{}
	for done := 0; done < len(texts); {
		var names []string
		for _, text := range texts[done:] {
			// What lies between any two double quotes may be a name.
			for _, name := range append(wordsAndOperators.FindAllString(text, -1), strings.Split(text, `"`)...) {
				for _, name := range []string{name, sqlscan.Fold(name)} {
					if !seen[name] {
						seen[name], names = true, append(names, name)
					}
				}
			}
		}
		done = len(texts)
		rows, err := lookUp(names)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			known[row[0]] = append(known[row[0]], row[1])
		}
		for _, name := range names {
			texts = append(texts, known[name]...)
		}
	}
	return texts, nil
}
