// Package load reads a feed back. Only the command links it.
package load

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/atomicfile"
	"github.com/pgtext/pgtext/internal/feed"
)

// Verify checks the size and hash of each file that a manifest lists, and returns how many files and bytes are right.
// The error has a line for each file that is not. It reads nothing outside the manifest's folder.
func Verify(ctx context.Context, manifest string) (files int, bytes int64, _ error) {
	m, _, err := feed.ReadManifest[export.Manifest](manifest)
	if err != nil {
		return 0, 0, err
	}
	var entries []export.ManifestFile
	for _, table := range m.Tables {
		entries = append(entries, table.Files...)
	}
	dir, _ := filepath.Split(manifest)
	folder, err := os.OpenRoot(dir + ".")
	if err != nil {
		return 0, 0, err
	}
	defer folder.Close()
	var faults []error
	for _, entry := range entries {
		err := verifyFile(ctx, folder, entry)
		if ctx.Err() != nil {
			return files, bytes, ctx.Err()
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%q: %w", entry.Path, atomicfile.WithoutPath(err)))
			continue
		}
		files++
		bytes += entry.Bytes
	}
	return files, bytes, errors.Join(faults...)
}

func verifyFile(ctx context.Context, folder *os.Root, entry export.ManifestFile) error {
	path := filepath.FromSlash(entry.Path)
	switch info, err := folder.Stat(path); {
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return atomicfile.ErrNotRegular
	case info.Size() != entry.Bytes:
		return fmt.Errorf("it has %d bytes, but the manifest says %d", info.Size(), entry.Bytes)
	}
	f, err := folder.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { _ = f.Close() })() // ends the reading of a large file
	hash := sha256.New()
	if _, err := io.Copy(hash, f); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(sum, entry.SHA256) {
		return fmt.Errorf("its SHA-256 is %s, but the manifest says %q", sum, entry.SHA256)
	}
	return nil
}
