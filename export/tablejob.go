package export

import (
	"cmp"
	"context"
	"database/sql"
	"io"
	"slices"
	"strings"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/querylog"
	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/tablescan"
)

// A tableJob is a job whose rows come from a scan of tables.
type tableJob struct {
	*job
	specs    []tablescan.Spec
	scanOpts tablescan.Options
	scan     *tablescan.Scan // nil until open
}

// newTableJob checks the specs, and gathers from them what holds for the whole export.
func newTableJob(opts Options, w io.Writer, specs ...TableSpec) (*tableJob, error) {
	base, err := newJob(opts, w)
	if err != nil {
		return nil, err
	}
	if len(specs) == 0 {
		return nil, errNoTableNamed
	}
	j := &tableJob{job: base}
	for _, spec := range specs {
		j.scanOpts.Snapshot = cmp.Or(j.scanOpts.Snapshot, spec.Snapshot)
	}
	for _, spec := range specs {
		spec.Snapshot = cmp.Or(spec.Snapshot, j.scanOpts.Snapshot)
		if spec.Snapshot != j.scanOpts.Snapshot {
			return nil, refusef("the tables are given different snapshots, but all come from one")
		}
		if err := spec.Validate(); err != nil {
			return nil, err
		}
		j.specs = append(j.specs, spec.scanSpec())
		j.scanOpts.Jobs = max(j.scanOpts.Jobs, spec.Jobs)
		j.scanOpts.AlikeConnections = j.scanOpts.AlikeConnections || spec.AlikeConnections
		j.scanOpts.ExcludeColumns = append(j.scanOpts.ExcludeColumns, spec.ExcludeColumns...)
	}
	j.scanOpts.ExcludeColumns = slices.Compact(slices.Sorted(slices.Values(j.scanOpts.ExcludeColumns)))
	settings := []map[string]string{opts.Settings}
	for _, spec := range specs {
		settings = append(settings, spec.Settings)
	}
	j.scanOpts.Settings, err = mergeSettings(settings...)
	return j, err
}

// newOneTableJob is newTableJob for the functions that take exactly one table.
func newOneTableJob(opts Options, w io.Writer, spec TableSpec) (*tableJob, error) {
	if spec.Schema != "" || len(spec.Exclude) > 0 {
		return nil, refusef("Schema and Exclude are only for Tables")
	}
	return newTableJob(opts, w, spec)
}

// open locks the tables and takes the snapshot. Unless it fails, the scan's Close must be called.
func (j *tableJob) open(ctx context.Context, db *sql.DB) (err error) {
	// The scan runs statements on several goroutines, and a caller's Tag serves only one. In Text mode the wrapper
	// checks the session's time zone before BEGIN.
	ctx = pgtext.ContextWithMode(pgtext.CaptureTag(querylog.WithCaller(ctx), nil), pgtext.Text)
	j.scan, err = tablescan.Open(ctx, db, j.scanOpts, j.specs...)
	if err != nil {
		return scanError(err)
	}
	if err := j.matchTextPatterns(ctx); err != nil {
		j.scan.Close()
		return err
	}
	j.meter.ExpectRows(j.scan.ExpectedRows())
	return nil
}

// read writes the rows of each of the scan's tasks to its output, and calls done after the task.
func (j *tableJob) read(outputOf func(tablescan.Task) *format.Output, done func(tablescan.Task) error) error {
	return j.scan.Run(tablescan.Reader{
		Read: func(ctx context.Context, task tablescan.Task, src source.Source, sql string, args []any) error {
			q := j.query(sql, args)
			q.OwnSelect = !task.Table.IsQuery()
			q.Settings = nil // the scan's transactions have them
			q.ServerText = j.takesServerText(task.Table)
			_, err := j.run(ctx, outputOf(task), src, q)
			return err
		},
		Done:     done,
		Progress: j.meter.SetFraction,
	})
}

// takesServerText reports whether to ask for all of a table's values as text. For a tiny table, choosing formats would
// take longer than printing. Such queries are sent together, and so cannot be described or stopped one by one.
func (j *tableJob) takesServerText(t *tablescan.Table) bool {
	if j.traits.Typed { // it needs the values, and under some settings the text of a float or a date does not give them
		return false
	}
	return len(j.scan.Tables) > 1 && t.IsTiny() && j.opts.Edit == nil && j.opts.Limit == 0
}

// describe adds what the scan knows to the manifest, and puts its tables in the order in which they can be loaded.
func (j *tableJob) describe(m *Manifest) {
	m.Snapshot = j.scan.Snapshot
	m.Database = new(ManifestDatabase(j.scan.Database))
	m.Types = j.scan.Types
	for _, sequence := range j.scan.Sequences {
		m.Sequences = append(m.Sequences, ManifestSequence(sequence))
	}
	var ordered []ManifestTable
	for _, t := range j.scan.LoadOrder() {
		table := m.Tables[t.Index]
		table.Serial = t.Serial
		table.Filtered = table.Filtered || t.IsFiltered()
		table.Masked = t.IsMasked()
		table.Children = t.Children()
		table.OmittedPartitions = t.OmittedPartitions()
		table.PrimaryKey = t.PrimaryKey
		table.References = t.References
		for i, name := range t.Types()[:min(len(t.Types()), len(table.Columns))] {
			table.Columns[i].Type = name
			if !table.Edited { // which can set any cell to NULL
				table.Columns[i].Nullable = t.Nullable(table.Columns[i].Name)
			}
		}
		ordered = append(ordered, table)
	}
	m.Tables = ordered
}

func (j *tableJob) stats() Stats {
	stats := j.job.stats()
	var reasons []string
	for _, t := range j.scan.Tables {
		if t.Serial != "" {
			reasons = append(reasons, t.Serial)
		}
	}
	stats.Serial = strings.Join(reasons, "; ")
	stats.Notice = strings.Trim(j.scan.Notice()+"; "+stats.Notice, "; ")
	return stats
}
