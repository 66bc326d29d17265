package tablescan

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/servererror"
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
	settingWords      = regexp.MustCompile(`(?i)\b(set|reset|set_config|execute)\b`)
	queryWords        = regexp.MustCompile(`(?i)\b(select|table|function|execute)\b`)
	wordsAndOperators = regexp.MustCompile(`[\w$[:^ascii:]]+|[-+*/<>=~!@#%^&|?]+`)
)

// definitionsQuery returns the SQL behind the names in $1, for all that may read more than its arguments. Its three
// parts give the bodies of functions, the definitions of views and policies, and the functions behind operators and
// casts. Code that cannot be read is given as "execute". A table of the Scan goes by the name oid_N.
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

// findDependences sets dependsOn, hasSubquery and maySetConfig in each of the tables.
func (s *Scan) findDependences(ctx context.Context) error {
	// The tables of a schema share their filter and its arguments, which may be long, so each is searched once.
	bySQL := map[string][]*Table{}
	for _, t := range s.Tables {
		if sql := t.ownSQL(); sql != "" {
			bySQL[sql] = append(bySQL[sql], t)
		}
	}
	if len(bySQL) == 0 {
		return nil
	}
	definitions, err := s.leader.readDefinitions(ctx, slices.Sorted(maps.Keys(bySQL)))
	unknown := err != nil
	if unknown && !s.mayDoWithoutDefinitions(err) {
		return err
	}

	args := argSearch{}
	for sql, tables := range bySQL {
		texts, _ := follow([]string{sql}, definitions)
		mentions := func(words *regexp.Regexp) bool { return unknown || slices.ContainsFunc(texts, words.MatchString) }
		hasSubquery, maySetConfig, readsClock := mentions(queryWords), mentions(settingWords), mentions(clockWords)
		for _, t := range tables {
			t.hasSubquery = hasSubquery
			t.maySetConfig = maySetConfig
			mayBeShared := s.opts.Jobs > 1 || s.wantsSplit(t)
			switch {
			case readsClock, mayBeShared && args.mentionClock(t.spec.Args):
				t.dependsOn = onClock
			case len(texts) > 1:
				t.dependsOn = onSession
			}
		}
	}
	return nil
}

// readDefinitions returns the SQL behind the names in texts, and behind the names in that, by name.
func (tx *Tx) readDefinitions(ctx context.Context, texts []string) (map[string][]string, error) {
	definitions := map[string][]string{}
	err := tx.briefly(ctx, func() error { // printing a view locks its tables
		asked := 0
		for {
			_, names := follow(texts, definitions)
			if len(names) <= asked {
				return nil
			}
			rows, err := tx.ask(ctx, definitionsQuery, array(names))
			if err != nil {
				return err
			}
			asked = len(names)
			clear(definitions)
			for _, row := range rows {
				definitions[row[0]] = append(definitions[row[0]], withoutSetClauses(row[1]))
			}
		}
	})
	return definitions, err
}

var setClause = regexp.MustCompile(`(?m)^ SET (\S+ TO )`)

// withoutSetClauses drops the word SET from the head of a function's definition. The server undoes such a clause when
// the function returns, so it is no reason to give a query a batch of its own.
func withoutSetClauses(definition string) string {
	head, _, _ := strings.Cut(definition, "\nAS $")
	return setClause.ReplaceAllString(head, " $1") + definition[len(head):]
}

// mayDoWithoutDefinitions reports whether the Scan can go on, and assume the worst, after this error from
// readDefinitions. A hardened server may hide pg_proc, or a view may just have been dropped. Shards must all get the
// same answer, so for them only the first will do.
func (s *Scan) mayDoWithoutDefinitions(err error) bool {
	state := servererror.Code(err)
	sharded := slices.ContainsFunc(s.Tables, func(t *Table) bool { return t.spec.Shards > 1 && t.ownSQL() != "" })
	return state == insufficientPrivilege || state != "" && !sharded
}

// An argSearch remembers which lists of arguments mention the clock. Specs that were copied from one another share
// their list.
type argSearch map[argList]bool

type argList struct {
	first  *any
	length int
}

// mentionClock reports whether an argument has a string such as "today", also behind a pointer or in a slice.
func (known argSearch) mentionClock(args []any) bool {
	if len(args) == 0 {
		return false
	}
	list := argList{&args[0], len(args)}
	if _, ok := known[list]; !ok {
		known[list] = slices.ContainsFunc(args, func(arg any) bool {
			text, _ := json.Marshal(arg) // what JSON cannot hold has no such string
			return bytes.ContainsRune(text, '"') && clockWords.Match(text)
		})
	}
	return known[list]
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
	texts = slices.Clone(texts)
	seen := map[string]bool{}
	for i := 0; i < len(texts); i++ {
		words := wordsAndOperators.FindAllString(sqlscan.Fold(texts[i]), -1)
		quoted := strings.Split(texts[i], `"`) // what lies between any two double quotes may be a name too
		for _, name := range slices.Concat(words, quoted) {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
				texts = append(texts, definitions[name]...)
			}
		}
	}
	return texts, names
}
