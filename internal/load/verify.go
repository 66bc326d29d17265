package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
)

// Verify checks the size and hash of each file that a manifest lists, and returns how many files and bytes are right.
// The error has a line for each file that is not, up to 50.
func Verify(ctx context.Context, manifest string) (files int, bytes int64, _ error) {
	f, err := Open(manifest)
	if err != nil {
		return 0, 0, err
	}
	defer f.Close()
	err = f.eachFile(func(entry export.ManifestFile) error {
		err := f.verify(ctx, entry)
		if err == nil {
			files++
			bytes += entry.Bytes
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
	failed := 0
	for _, entry := range f.files() {
		err := check(entry)
		if err == nil {
			continue
		}
		failed++
		if failed <= mostNames {
			faults = append(faults, fmt.Errorf("%q: %w", excerpt(entry.Path), atomicfile.WithoutPath(err)))
		}
	}
	if failed > mostNames {
		faults = append(faults, fmt.Errorf("and %d more files", failed-mostNames))
	}
	return errors.Join(faults...)
}

// files returns the entry of each file once. The sheets of a workbook have one each, which differ only in their rows.
func (f *Feed) files() (entries []export.ManifestFile) {
	for _, table := range f.Tables {
		entries = append(entries, table.Files...)
	}
	return slices.CompactFunc(entries, func(a, b export.ManifestFile) bool {
		return a.Path == b.Path && a.Bytes == b.Bytes && a.SHA256 == b.SHA256
	})
}

func (f *Feed) diskBytes() (total int64) {
	for _, entry := range f.files() {
		total += entry.Bytes
	}
	return total
}

func (f *Feed) checkSize(entry export.ManifestFile) error {
	info, err := f.folder.Stat(entry.Path)
	switch {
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
	c.hash.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if sum := hex.EncodeToString(c.hash.Sum(nil)); !strings.EqualFold(sum, c.want) {
			err = fmt.Errorf("its SHA-256 is %s, but the manifest says %q", sum, c.want)
		}
	}
	return n, err
}
