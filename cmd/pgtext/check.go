package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// notEmpty are the flags, of any command, whose empty value would be taken for none. Such a value most likely comes
// from a shell variable that is not set, and the default in its place could be another database, or stdout.
var notEmpty = []string{"dbname", "host", "port", "username", "timezone", "snapshot", "output", "manifest"}

// refuseEmptyFlags runs before every command.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) error {
	for _, name := range notEmpty {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed || !isBlank(flag.Value.String()) {
			continue
		}
		spelling := "--" + name
		if flag.Shorthand != "" {
			spelling = fmt.Sprintf("-%s (%s)", flag.Shorthand, spelling)
		}
		return fmt.Errorf("%s is empty, perhaps from a variable that is not set: give it a value, or leave it out", spelling)
	}
	return nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// check finds the values that make no sense, and the flags that do not go together.
func (f *exportFlags) check() error {
	switch {
	case f.isQuery() == (len(f.selected) > 0):
		return errors.New("give exactly one of a query (-c SQL or -f FILE) and tables (-t TABLE, --schema PATTERN or --query NAME=SQL)")
	case f.manifest == "-":
		return errors.New("--manifest needs a file name")
	case slices.Contains(f.excluded, "") || slices.Contains(f.excludedColumns, ""):
		return errors.New("--exclude-table and --exclude-column need a pattern")
	case f.jobs < 1:
		return errors.New("--jobs must be at least 1")
	case f.given("max-rows") && f.maxRows < 1:
		return errors.New("--max-rows must be at least 1")
	case f.header && f.noHeader:
		return errors.New("--header and --no-header contradict each other")
	case f.readWrite && !f.isQuery():
		return errors.New("--read-write is for -c and -f; tables and named queries are only read")
	case !f.anyGiven("table", "schema"):
		return f.checkWithoutTables()
	}
	return nil
}

// checkWithoutTables refuses the flags that an export of nothing but queries would have to ignore.
func (f *exportFlags) checkWithoutTables() error {
	for _, flag := range []string{"columns", "where", "shard", "exclude-table", "exclude-column"} {
		if f.given(flag) {
			return fmt.Errorf("--%s needs -t TABLE", flag)
		}
	}
	if f.isQuery() && f.jobs > 1 {
		return errors.New("several --jobs need -t TABLE: a query cannot be split")
	}
	if f.outputHas(partMark) && !f.anyGiven("max-rows", "max-bytes", "manifest") {
		return errors.New("the parts of a query need --max-rows or --max-bytes")
	}
	return nil
}
