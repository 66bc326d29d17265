package export

import (
	"context"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// planSheets decides whether the tables become the sheets of one file. One named table stays a plain workbook.
// A file takes its sheets one after another, so one connection reads the tables, in their order.
func (j *tableJob) planSheets(run *feedRun, specs []TableSpec) {
	several := len(specs) > 1 || specs[0].Schema != ""
	run.sheets = several && j.traits.Sheets && !strings.Contains(run.files.Pattern, feed.TableMark)
	if !run.sheets {
		return
	}
	if j.scanOpts.Jobs > 1 {
		j.notice = "the sheets of a workbook are written one after another, so one connection read them"
	}
	j.scanOpts.Jobs = 1
	j.scanOpts.InOrder = true
}

// addSheets is addTables for tables that share one file.
func (r *feedRun) addSheets(ctx context.Context, tables []string) error {
	file, err := r.AddTables([]string{"workbook"})
	if err != nil {
		return err
	}
	r.tables = slices.Repeat(file, len(tables))
	r.outs = format.NewSheets(ctx, r.job.format, r.job.meter, sheetNames(tables), file[0])
	for i, out := range r.outs {
		out.Table = tables[i]
	}
	return nil
}

// sheetNames returns the tables' names without SQL's quotes, and with their schemas only where they need them to differ.
func sheetNames(tables []string) []string {
	parts := make([][]string, len(tables))
	uses := map[string]int{}
	for i, table := range tables {
		parts[i] = sqlscan.SplitName(table)
		uses[parts[i][len(parts[i])-1]]++
	}
	names := make([]string, len(tables))
	for i, p := range parts {
		names[i] = p[len(p)-1]
		if uses[names[i]] > 1 {
			names[i] = strings.Join(p, ".")
		}
	}
	return names
}
