package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/feed"
)

// A Feed is a manifest and its folder. It reads nothing outside that.
type Feed struct {
	export.Manifest
	folder *os.Root
}

// Open reads a manifest. Unless it fails, Close must be called.
func Open(manifest string) (*Feed, error) {
	data, _, err := feed.ReadManifest(manifest)
	if err != nil {
		return nil, err
	}
	var m export.Manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, fmt.Errorf("cannot read the manifest %s: %w", manifest, err)
	}
	dir, _ := filepath.Split(manifest)
	folder, err := os.OpenRoot(dir + ".")
	return &Feed{m, folder}, err
}

// Close lets go of the folder.
func (f *Feed) Close() { _ = f.folder.Close() }

// Verify checks the size and hash of each file that a manifest lists, and returns how many files and bytes are right.
// The error has a line for each file that is not.
func Verify(ctx context.Context, manifest string) (files int, bytes int64, _ error) {
	f, err := Open(manifest)
	if err != nil {
		return 0, 0, err
	}
	defer f.Close()
	err = f.eachFile(func(entry export.ManifestFile) error {
		err := f.verify(ctx, entry)
		if err == nil {
			files, bytes = files+1, bytes+entry.Bytes
		}
		return err
	})
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	return files, bytes, err
}

// eachFile returns an error with a line for each file that fails the check.
func (f *Feed) eachFile(check func(export.ManifestFile) error) error {
	var faults []error
	var last export.ManifestFile
	for _, table := range f.Tables {
		for _, entry := range table.Files {
			if last.Rows = entry.Rows; entry == last && entry.Path != "" {
				continue // another sheet of the same workbook
			}
			last = entry
			if err := check(entry); err != nil {
				faults = append(faults, fmt.Errorf("%q: %w", entry.Path, atomicfile.WithoutPath(err)))
			}
		}
	}
	return errors.Join(faults...)
}

func (f *Feed) checkSize(entry export.ManifestFile) error {
	switch info, err := f.folder.Stat(entry.Path); {
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return atomicfile.ErrNotRegular
	case info.Size() != entry.Bytes:
		return fmt.Errorf("it has %d bytes, but the manifest says %d", info.Size(), entry.Bytes)
	}
	return nil
}

func (f *Feed) verify(ctx context.Context, entry export.ManifestFile) error {
	file, err := f.open(ctx, entry)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file)
	return err
}

// A checkedFile gives an error in place of its end, unless it has the manifest's hash.
type checkedFile struct {
	io.ReadCloser
	ctx  context.Context
	want string
	hash hash.Hash
}

func (f *Feed) open(ctx context.Context, entry export.ManifestFile) (*checkedFile, error) {
	if err := f.checkSize(entry); err != nil {
		return nil, err
	}
	file, err := f.folder.Open(entry.Path)
	return &checkedFile{file, ctx, entry.SHA256, sha256.New()}, err
}

func (c *checkedFile) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := c.ReadCloser.Read(p)
	if c.hash.Write(p[:n]); errors.Is(err, io.EOF) {
		if sum := hex.EncodeToString(c.hash.Sum(nil)); !strings.EqualFold(sum, c.want) {
			err = fmt.Errorf("its SHA-256 is %s, but the manifest says %q", sum, c.want)
		}
	}
	return n, err
}
