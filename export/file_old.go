package export

import (
	"context"

	"github.com/pgtext/pgtext/internal/outfile"
)

// A file is a set of one, for TableFiles until it uses one set for all its files.
type file struct {
	*outfile.File
	set *outfile.Set
}

func createFile(ctx context.Context, name string) (*file, error) {
	set := outfile.NewSet(ctx)
	f, err := set.Create(name)
	return &file{f, set}, err
}

func (f *file) finish() error { return f.Close() }

func (f *file) discard() { f.set.Discard() }

func publish(_ context.Context, files ...*file) error {
	for _, f := range files {
		if err := f.set.Publish(); err != nil {
			return err
		}
	}
	return nil
}
