package export

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/pgtext/pgtext/internal/outfile"
)

// A feed is the files of a run that has not been published yet.
type feed struct {
	*outfile.Feed
	startedAt time.Time
}

// openFeed comes before any query. Unless it fails, the feed's Discard must be called.
func (j *job) openFeed(ctx context.Context, files Files) (*feed, error) {
	f, err := outfile.NewFeed(ctx, outfile.Layout(files), j.format, j.meter)
	if err != nil {
		return nil, err
	}
	return &feed{Feed: f, startedAt: time.Now()}, nil
}

// publish gives the files their names once each table has finished, and writes the manifest.
func (j *job) publish(f *feed) (Manifest, error) {
	m, err := j.manifest(f)
	var data []byte
	if err == nil {
		data, err = m.encode()
	}
	if err == nil {
		err = f.Publish(data)
	}
	if err != nil {
		m = Manifest{}
	}
	m.Stats = j.stats()
	return m, err
}

// manifest describes a feed whose tables have finished.
func (j *job) manifest(f *feed) (Manifest, error) {
	m := Manifest{
		Version: outfile.ManifestVersion, StartedAt: f.startedAt.UTC().Truncate(time.Second), Format: j.traits.Name,
		Options: map[string]any{}, Settings: map[string]string{}, Tables: []ManifestTable{},
	}
	maps.Copy(m.Options, j.traits.Options)
	for _, parts := range f.Tables() {
		for name, value := range parts.Settings {
			if other, ok := m.Settings[name]; ok && other != value {
				return m, fmt.Errorf("export: %s is %q for %s but %q for another table, and a manifest states it once for all",
					name, value, parts.Table, other)
			}
			m.Settings[name] = value
		}
		if len(parts.Types) != len(parts.Columns()) {
			return m, fmt.Errorf("export: %s has %d columns, but %d types are known", parts.Table, len(parts.Columns()), len(parts.Types))
		}
		table := ManifestTable{Name: parts.Table, Columns: []ManifestColumn{}}
		for i := range parts.Columns() {
			table.Columns = append(table.Columns, ManifestColumn{Name: parts.Columns()[i].Name, Type: parts.Types[i]})
		}
		for _, file := range parts.Files {
			table.Files = append(table.Files, ManifestFile(file))
			table.Rows += file.Rows
		}
		m.Tables = append(m.Tables, table)
	}
	return m, nil
}
