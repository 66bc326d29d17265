package export

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/format"
)

// A feedRun joins a job to the files of a run that has not been published yet.
type feedRun struct {
	*feed.Feed
	job       *job
	files     Files
	startedAt time.Time
	sheets    bool // the tables share one file

	tables []*feed.Table
	outs   []*format.Output // one for each table
}

// openFeed comes before any query. Unless it fails, the run's Discard must be called.
func (j *job) openFeed(ctx context.Context, files Files) (*feedRun, error) {
	if err := files.check(j.traits, j.opts.AnyFileName); err != nil {
		return nil, err
	}
	f, err := feed.Open(ctx, files.layout(), files.commit())
	return &feedRun{Feed: f, job: j, files: files, startedAt: time.Now()}, err
}

// addTables gives each table its output. alone is as for feed.AddTables.
func (r *feedRun) addTables(ctx context.Context, names []string, alone ...string) (err error) {
	r.job.severalResults = len(names) > 1
	if r.sheets {
		return r.addSheets(ctx, names)
	}
	r.tables, err = r.AddTables(names, alone...)
	for _, t := range r.tables {
		out := format.NewParts(ctx, r.job.format, r.job.meter, format.Limit{Rows: r.files.MaxRows, Bytes: r.files.MaxBytes}, t)
		out.Table = t.Name
		r.outs = append(r.outs, out)
	}
	return err
}

// manifest describes a run whose outputs have finished.
func (r *feedRun) manifest(settings map[string]string) Manifest {
	m := Manifest{
		Version: feed.ManifestVersion, StartedAt: r.startedAt.UTC().Truncate(time.Second), Format: r.job.traits.Name,
		Options: map[string]any{}, Settings: map[string]string{}, Tables: []ManifestTable{},
	}
	maps.Copy(m.Options, r.job.traits.Options)
	maps.Copy(m.Settings, settings)
	for i, t := range r.tables {
		table := ManifestTable{Name: r.outs[i].Table, Rows: r.outs[i].Rows(), Columns: []ManifestColumn{}}
		table.Edited = r.job.opts.Edit != nil
		table.Truncated = r.job.tallyOf(table.Name).truncated()
		table.Filtered = table.Edited || table.Truncated
		for _, c := range r.outs[i].Columns() {
			described := ManifestColumn{Name: c.Name, Header: r.job.opts.Headers[c.Name], Type: cmp.Or(c.TypeName, "unknown")}
			table.Columns = append(table.Columns, described)
		}
		for _, part := range t.Parts {
			if r.sheets {
				part.Rows = table.Rows
			}
			table.Files = append(table.Files, ManifestFile(part))
		}
		m.Tables = append(m.Tables, table)
	}
	return m
}

// publish gives the files their names, and stores the manifest. With an error, it returns only the Stats.
func (r *feedRun) publish(m Manifest) (Manifest, error) {
	m.Stats = r.job.stats()
	failed := Manifest{Stats: m.Stats}
	if err := r.job.checkAllSeen(); err != nil {
		return failed, err
	}
	data, err := m.encode()
	if err != nil {
		return failed, err
	}
	if err := r.files.finish(m.Stats, r.Sync); err != nil {
		return failed, err
	}
	if err := r.Publish(data); err != nil {
		return failed, err
	}
	return m, nil
}
