package export

import (
	"context"
	"fmt"
	"io"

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
// the writer fails if the name promises something else, such as a workbook for CSV.
func WriteFile(ctx context.Context, name string, write func(w io.Writer) (Stats, error)) (Stats, error) {
	target, err := atomicfile.Find(name)
	if err != nil {
		return Stats{}, err
	}
	set := atomicfile.NewSet(ctx)
	file, err := set.Create(target, nil)
	w := compress.NewBackground(file, compress.For(name), true)
	defer w.Discard()
	defer set.Discard() // first, to free a write that is waiting for a pipe
	if err != nil {
		return Stats{}, err
	}
	stats, err := write(namedWriter{w, func(traits format.Traits) error { return checkName(ctx, name, traits) }})
	if err == nil {
		if err = w.Close(); err != nil {
			err = fmt.Errorf("export: %w", err)
		}
	}
	if err != nil {
		return stats, source.WithContextError(ctx, err)
	}
	file.Close()
	return stats, set.Publish(nil, nil)
}

// A namedWriter checks what is exported to it. It has no Close, which write might call after a failure.
type namedWriter struct {
	io.Writer
	check func(format.Traits) error
}

// Declare implements format.Declarer.
func (w namedWriter) Declare(traits format.Traits) (utf8 bool, _ error) {
	return false, w.check(traits)
}

// checkName refuses a name that promises another format, or a compression that pgtext lacks.
func checkName(ctx context.Context, name string, traits format.Traits) error {
	if err := compress.CheckName(name); err != nil {
		return refusef("%w", err)
	}
	if traits.Kind == format.Parquet && compress.For(name) != nil {
		return refusef("Parquet is compressed inside, and no reader would open %s: name it %s", name, compress.Trim(name))
	}
	if feed.TakesAnyFormat(ctx) {
		return nil
	}
	return refuse(traits.CheckFileName(compress.Trim(name)))
}
