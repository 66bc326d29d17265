package export

import (
	"context"
	"io"

	"github.com/pgtext/pgtext/internal/outfile"
	"github.com/pgtext/pgtext/internal/source"
)

// WriteFile gives write a file to export to, and returns what write returns.
//
//	stats, err := export.WriteFile(ctx, "orders.csv.gz", func(w io.Writer) (export.Stats, error) {
//		return export.Query(ctx, w, db, opts, "SELECT * FROM orders")
//	})
//
// The file gets its name only once it is whole and synced. If write fails or panics, the disk fills or ctx ends,
// an earlier file of that name is untouched and nothing is left behind. A killed process leaves a hidden file
// beside it, named .NAME.*.tmp. A replaced file's permission bits are kept, and its owner if the process may.
// A symbolic link is followed. A device or a pipe is written directly.
//
// A file that a rename cannot replace, such as a mount point or a file in a read-only folder, is refused before
// write is called, where the system tells.
//
// A name that ends in .gz, .zst or .zstd is compressed, on other goroutines than the one that writes.
func WriteFile(ctx context.Context, name string, write func(w io.Writer) (Stats, error)) (Stats, error) {
	set := outfile.NewSet(ctx)
	set.OneAtATime = true
	defer set.Discard()
	f, err := set.Create(name)
	if err != nil {
		return Stats{}, err
	}
	stats, err := write(struct{ io.Writer }{f}) // hides Close, which write might call after a failure
	if err == nil {
		err = f.Close()
	}
	if err != nil {
		return stats, source.WithContextError(ctx, err)
	}
	return stats, set.Publish()
}
