package export

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/compress"
	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/source"
)

// WriteFile gives write a file to export to, and returns what write returns.
//
//	stats, err := export.WriteFile(ctx, "orders.csv.gz", func(w io.Writer) (export.Stats, error) {
//		return export.Query(ctx, w, db, opts, "SELECT * FROM orders")
//	})
//
// The file gets its name only once it is whole and synced. If write fails or panics, the disk fills or ctx ends,
// an earlier file of that name is untouched and nothing is left behind. The hidden files of a killed process are
// removed by the next export to that folder. Nobody may read the new file who could not read the one that it replaces.
// A symbolic link is followed. A device or a pipe is written directly.
//
// A name that ends in .gz, .zst or .zstd is compressed, on other goroutines than the one that writes. An export to
// the writer fails if the name promises something else, such as a workbook for CSV. A URL is refused.
// Otherwise the name is taken as it stands, so braces in it mean nothing.
func WriteFile(ctx context.Context, name string, write func(w io.Writer) (Stats, error)) (Stats, error) {
	if err := feed.CheckLocal(name); err != nil {
		return Stats{}, refuse(err)
	}
	return Files{Pattern: name}.writeOne(ctx, write)
}

// Write is [WriteFile] for the one file that Pattern names, with two things more. It calls Finish and Commit, and it
// refuses to replace a file that a manifest lists. The Files can have no marks, no limits and no manifest.
func (f Files) Write(ctx context.Context, write func(w io.Writer) (Stats, error)) (Stats, error) {
	if f.MaxRows != 0 || f.MaxBytes != 0 || f.Manifest != "" {
		return Stats{}, refusef("Files.Write writes one file: for parts or a manifest, use QueryFiles or Tables")
	}
	if err := feed.CheckPattern(f.Pattern); err != nil {
		return Stats{}, refuse(err)
	}
	if err := feed.CheckUnlisted([]string{f.Pattern}, ""); err != nil {
		return Stats{}, err
	}
	return f.writeOne(ctx, write)
}

// writeOne writes the one file that Pattern names.
func (f Files) writeOne(ctx context.Context, write func(io.Writer) (Stats, error)) (Stats, error) {
	name := f.Pattern
	target, err := atomicfile.Find(name)
	if err != nil {
		return Stats{}, err
	}
	set := atomicfile.NewSet(ctx, f.commit())
	file, err := set.Create(target, nil)
	if err != nil {
		set.Discard()
		return Stats{}, err
	}
	w := compress.NewBackground(file, compress.For(name), true)
	defer func() {
		set.Discard() // first, to free a write that is waiting for a pipe
		w.Discard()
	}()

	stats, err := write(fileWriter{w, name})
	if err != nil {
		return stats, source.WithContextError(ctx, err)
	}
	if err := w.Close(); err != nil {
		return stats, source.WithContextError(ctx, fmt.Errorf("export: %w", err))
	}
	file.Close()
	if err := f.finish(stats, set.Wait); err != nil {
		return stats, err
	}
	return stats, set.Publish(nil, nil)
}

// A fileWriter checks that what is exported to it fits its name. It has no Close, which a caller might defer, and so
// call after a failure.
type fileWriter struct {
	io.Writer
	name string
}

// Declare implements format.Declarer.
func (w fileWriter) Declare(traits format.Traits, anyName bool) (utf8 bool, _ error) {
	return false, checkExtension(w.name, traits, anyName)
}

// checkExtension refuses a name that promises a compression that pgtext lacks or, unless anyName is set, another format.
func checkExtension(name string, traits format.Traits, anyName bool) error {
	if err := compress.CheckName(name); err != nil {
		return refusef("%w", err)
	}
	if traits.Kind == format.Parquet && compress.For(name) != nil {
		return refusef("Parquet is compressed inside, and no reader would open %s: name it %s", name, compress.Trim(name))
	}
	if anyName {
		return nil
	}
	return refuse(traits.CheckFileName(compress.Trim(name)))
}

// fileNames checks the names that TableFiles is given. For one name with {part} it returns those of the parts.
func (j *job) fileNames(ctx context.Context, names []string, parts int) ([]string, error) {
	if len(names) == 0 {
		return nil, refusef("no file is named")
	}
	for _, name := range names {
		if err := feed.CheckLocal(name); err != nil {
			return nil, refuse(err)
		}
		if err := checkExtension(name, j.traits, j.opts.AnyFileName); err != nil {
			return nil, err
		}
	}
	if len(names) > 1 || !strings.Contains(names[0], feed.PartMark) {
		return names, nil
	}
	if err := feed.CheckPattern(names[0], feed.PartMark); err != nil {
		return nil, refuse(err)
	}
	return feed.PartNames(ctx, names[0], parts)
}
