package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// exportFlags holds the flags of "pgtext export" as they were typed.
type exportFlags struct {
	connection connectionFlags
	given      func(flag string) bool

	sources             []sqlSource
	params              []any
	variables, settings []string
	readWrite           bool
	snapshot            string

	selected                  []selection
	excluded, excludedColumns []string
	columns, where            []string
	shard                     string
	jobs                      int

	output, manifest   string
	maxRows, maxBytes  int64
	failIfEmpty, quiet bool

	format, delimiter, quote, escape, null                 string
	forceQuote, asText                                     []string
	header, noHeader, crlf, decimalComma, numbersAsStrings bool

	numericAsDecimal string
	uuidAndTimeTypes bool
}

func (f *exportFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.given = flags.Changed
	f.connection.add(cmd)

	flags.FuncP("command", "c", "the query's `SQL`; of several statements, the one that returns rows is exported", f.addSource(false))
	flags.FuncP("file", "f", "read the SQL from this `file`, or - for stdin", f.addSource(true))
	flags.Func("param", "`value` for $1, then for $2 and so on; repeat the flag", f.addParam)
	flags.StringArrayVarP(&f.variables, "variable", "v", nil, "`name=value` for :name, :'name' and :\"name\", as in psql; also --set")
	flags.StringArrayVar(&f.settings, "setting", nil, "`name=value` of a setting, such as role, for every connection")
	flags.StringVar(&f.connection.TimeZone, "timezone", "", "print times in this `zone` (default the session's)")
	flags.BoolVar(&f.readWrite, "read-write", false, "let the SQL write; it is committed once the output is whole")
	flags.Var(&onceFlag{value: &f.snapshot}, "snapshot", "read from the snapshot with this `ID`, from \"pgtext snapshot\"")

	flags.FuncP("table", "t", "export this table or view; the `name` is read as in SQL; repeat the flag for more", f.addTable)
	flags.Func("schema", "export the tables of the schemas that match this `pattern`, as in pg_dump", f.addSchema)
	flags.Func("query", "export `NAME=SQL` or NAME=@file beside the tables, or in place of the table of that name", f.addQuery)
	flags.StringArrayVar(&f.excluded, "exclude-table", nil, "leave out the tables that match this `pattern`")
	flags.StringArrayVar(&f.excludedColumns, "exclude-column", nil, "leave out the columns that match this `pattern`: [[schema.]table.]column")
	flags.StringArrayVar(&f.columns, "columns", nil, "of a table, only these `columns`, with commas between")
	flags.StringArrayVar(&f.where, "where", nil, "of a table, only the rows that meet this SQL `condition`; repeat it for AND")
	flags.IntVarP(&f.jobs, "jobs", "j", 1, "read tables on `N` connections; rows come in no particular order")
	flags.Var(&onceFlag{value: &f.shard}, "shard", "with --snapshot, export only share `i/n` of a table, counted from 1")

	flags.StringVarP(&f.output, "output", "o", "", "write this `file`, not stdout; it may hold "+tableMark+" and "+partMark+"; .gz and .zst compress")
	flags.Int64Var(&f.maxRows, "max-rows", 0, "start a new part after `N` rows")
	flags.Func("max-bytes", "start a new part at this `size` before compression, such as 256MB", f.setMaxBytes)
	flags.StringVar(&f.manifest, "manifest", "", "list the files, with their rows and hashes, in this JSON `file`")
	flags.BoolVar(&f.failIfEmpty, "fail-if-empty", false, "if there are no rows, exit 1 and keep the old file")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress and no summary")

	flags.StringVar(&f.format, "format", "", "`name` of the format: "+strings.Join(formatNames(), ", ")+" (default by the extension of -o, or csv)")
	flags.BoolVar(&f.header, "header", false, "write the line of column names, which is the default")
	flags.BoolVar(&f.noHeader, "no-header", false, "leave out the line of column names")
	flags.StringVar(&f.delimiter, "delimiter", "", "`character` between fields, or tab (default a comma; a tab for text)")
	flags.StringVar(&f.null, "null", "", "`text` for NULL (default nothing; \\N for text)")
	flags.StringVar(&f.quote, "quote", "", "quoting `character` (default \")")
	flags.StringVar(&f.escape, "escape", "", "`character` before a quote inside quotes (default the quote)")
	flags.StringArrayVar(&f.forceQuote, "force-quote", nil, "always quote these `columns`, or * for all")
	flags.BoolVar(&f.crlf, "crlf", false, "in CSV, end each row with CR LF, as RFC 4180 does")
	flags.BoolVar(&f.decimalComma, "decimal-comma", false, "in a spreadsheet, write 1,5 for 1.5 and ; between fields")
	flags.BoolVar(&f.numbersAsStrings, "numbers-as-strings", false, "in JSON, put bigint and numeric values in quotes")
	flags.StringArrayVar(&f.asText, "as-text", nil, "in Parquet or a workbook, write these `columns` as PostgreSQL's text; each is a [[schema.]table.]column pattern")
	flags.StringVar(&f.numericAsDecimal, "numeric-as-decimal", "", "in Parquet, make each numeric without a precision a DECIMAL of this `precision,scale`")
	flags.BoolVar(&f.uuidAndTimeTypes, "uuid-and-time-types", false, "in Parquet, use the UUID and TIME types, which Spark cannot open")

	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "set" { // psql has both spellings
			name = "variable"
		}
		return pflag.NormalizedName(name)
	})
	complete(cmd, "format", formatNames()...)
}

func (f *exportFlags) isQuery() bool { return len(f.sources) > 0 }

func (f *exportFlags) anyGiven(flags ...string) bool { return slices.ContainsFunc(flags, f.given) }
