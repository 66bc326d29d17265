package export

import (
	"errors"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// A TableSpec says what to export of a table, and how to split the work.
type TableSpec struct {
	// Name is read as SQL reads a name, such as orders or sales."Odd t". It is never run as SQL.
	// The table's partitions and children are included.
	Name string
	// Columns are exact names, not SQL, and must exist. The default is all columns.
	Columns []string
	// Where is an SQL condition, and is run as it is: put values from outside in Args, as $1, $2 and so on.
	Where string
	Args  []any
	// Query gives the rows in place of a table, and may use Args. It is one SELECT, and has no Columns or Where.
	// If Name has a schema, the query takes the place of that table, with its partitions and children, whose own rows
	// are then not exported. It cannot be a view's. A Name without a schema must be none of the selected tables'.
	Query string
	// ExcludeColumns has patterns, [[schema.]table.]column, for columns to leave out of all the export's tables.
	// It is an error if one matches nothing, or matches a column that a Query returns. It is an error too if a column
	// that is written differs only in case from an excluded one, or is generated from one or made from one by a view.
	ExcludeColumns []string

	// Jobs is the most connections to read on. The default is one, or for TableFiles one for each file.
	// An export that gets fewer goes on with those, and says so in [Stats.Notice]. A table with row security, or
	// with a filter that calls now() or a function of yours, is read on one.
	Jobs int
	// AlikeConnections promises that all the pool's connections have the same settings, as they do if the program
	// runs no SET outside a transaction and no pooler shares them with others. Then a table with row security, or
	// with a filter that calls a function of yours, is read on several too. In one spec, it holds for all.
	AlikeConnections bool

	// Snapshot is the ID of the snapshot to export, from [HoldSnapshot] or pg_export_snapshot. The default is now.
	Snapshot string
	// Shard and Shards export one share of the table, counted from 1: the shards 1 to Shards of one Snapshot
	// hold each row exactly once between them. They must run as the same role.
	Shard, Shards int

	// Settings are set for each connection's transaction only, such as role, TimeZone or a tenant for row security.
	// They are sent as parameters, so they may come from outside.
	Settings map[string]string

	// Schema takes the place of Name, and is only for [Tables]. It selects the tables and sequences of each schema that
	// it matches, in a form that COPY FROM loads back. It is a pattern as in pg_dump: * and ? are wildcards, and
	// capitals need double quotes. If row security would filter a table, the export fails unless Settings has
	// row_security=on.
	Schema string
	// Exclude has patterns for tables and partitions that this spec leaves out, such as tmp_* or sales.log.
	// One without a schema matches in every schema. A plain name must exist. It is only for [Tables].
	Exclude []string
}

const maxJobs = 1024

// Validate returns the error for a TableSpec that an export would refuse whatever the database.
func (t TableSpec) Validate() error {
	switch {
	case t.Name == "" && t.Schema == "":
		return errNoTableNamed
	case t.Name != "" && t.Schema != "":
		return refusef("give the table %s or the schema %s, not both in one TableSpec", t.Name, t.Schema)
	case t.Query != "" && (t.Name == "" || t.Where != "" || len(t.Columns) > 0):
		return refusef("a Query needs a Name, and has its own columns and filter")
	case t.Jobs < 0 || t.Jobs > maxJobs:
		return refusef("cannot run %d jobs: the most is %d", t.Jobs, maxJobs)
	case strings.Trim(t.Snapshot, "0123456789ABCDEFabcdef-") != "":
		return refusef("%q is not a snapshot ID, which looks like 00000003-0000001B-1", t.Snapshot)
	case (t.Shard != 0 || t.Shards != 0) && (t.Shard < 1 || t.Shard > t.Shards):
		return refusef("there is no shard %d of %d: shards count from 1", t.Shard, t.Shards)
	case t.Shards > 1 && t.Snapshot == "":
		return refusef("shards need a snapshot, or each would see the table at another moment")
	}
	if _, err := mergeSettings(t.Settings); err != nil {
		return err
	}
	if err := tablescan.CheckPatterns(t.scanSpec(), t.ExcludeColumns); err != nil {
		return refuse(err)
	}
	return t.checkSQL()
}

var errNoTableNamed = refusef("no table is named")

// checkSQL makes sure that the filter or the query stays inside the parentheses that are put around it.
func (t TableSpec) checkSQL() error {
	if t.Query == "" {
		return checkFragment("the filter", "condition", t.Where, significantTokens(t.Where), t.Args)
	}
	what := "the query " + t.Name
	tokens := significantTokens(t.Query)
	if len(tokens) == 0 || !slices.ContainsFunc([]string{"SELECT", "WITH", "VALUES", "TABLE", "("}, tokens[0].Is) {
		return refusef("%s must be one SELECT", what)
	}
	for tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	return checkFragment(what, "SELECT", t.Query, tokens, t.Args)
}

func significantTokens(sql string) []sqlscan.Token {
	return slices.DeleteFunc(slices.Collect(sqlscan.Tokens(sql)), func(t sqlscan.Token) bool { return t.Kind == sqlscan.Blank })
}

// checkFragment refuses SQL that lacks its arguments, or whose tokens would end the parentheses or the statement around
// it. For the error, what names the SQL, and kind says what it should be.
func checkFragment(what, kind, sql string, tokens []sqlscan.Token, args []any) error {
	if n := sqlscan.Parameters(sql); n != len(args) {
		return refusef("%s takes %d parameters, but has %d", what, n, len(args))
	}
	depth := 0
	for _, token := range tokens {
		if token.Is("(") {
			depth++
		} else if token.Is(")") {
			depth--
		}
		if depth < 0 || token.Is(";") {
			return refusef("%s must be one %s, but has a stray %q", what, kind, token.Text)
		}
	}
	return nil
}

// mergeSettings joins sets of settings that must not disagree. The server reads a setting's name in any case.
func mergeSettings(sets ...map[string]string) (map[string]string, error) {
	merged := map[string]string{}
	for _, settings := range sets {
		for name, value := range settings {
			key := sqlscan.Fold(name)
			if other, ok := merged[key]; ok && other != value {
				return nil, refusef("the setting %s is given two values, but holds for the whole export", name)
			}
			merged[key] = value
		}
	}
	return merged, nil
}

// scanError makes an error from opening a scan wrap ErrOptions, if it is the specs that are at fault.
func scanError(err error) error {
	if _, ok := errors.AsType[*tablescan.SpecError](err); ok {
		return refuse(err)
	}
	return err
}

func (t TableSpec) scanSpec() tablescan.Spec {
	if strings.TrimSpace(t.Where) == "" {
		t.Where = ""
	}
	return tablescan.Spec{
		Name: t.Name, Schema: t.Schema, Exclude: t.Exclude, Query: t.Query,
		Columns: t.Columns, Where: t.Where, Args: t.Args, Shard: t.Shard, Shards: t.Shards,
	}
}
