package feed

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/compress"
)

// A Layout says how a feed is spread over files. Its fields are those of export.Files.
type Layout struct {
	Pattern           string
	MaxRows, MaxBytes int64
	Manifest          string
}

// Cuts reports whether a table can have several parts.
func (l Layout) Cuts() bool { return l.MaxRows > 0 || l.MaxBytes > 0 }

// Check returns the error for a layout that no export could have.
func (l Layout) Check() error {
	_, base := filepath.Split(l.Pattern)
	switch {
	case base == "" || base == "." || base == "..":
		return fmt.Errorf("export: the pattern %q names no file", l.Pattern)
	case l.MaxRows < 0 || l.MaxBytes < 0:
		return errors.New("export: the most rows or bytes of a part cannot be negative")
	case l.Cuts() && !strings.Contains(filepath.Clean(l.Pattern), PartMark):
		return fmt.Errorf("export: parts need %s in the name, which %s lacks", PartMark, l.Pattern)
	case strings.Contains(l.Manifest, TableMark) || strings.Contains(l.Manifest, PartMark):
		return fmt.Errorf("export: there is one manifest for all files, so its name cannot have %s or %s", TableMark, PartMark)
	case compress.For(l.Manifest) != nil || compress.CheckName(l.Manifest) != nil:
		return fmt.Errorf("export: a manifest is plain JSON, so it cannot be named %s", l.Manifest)
	case l.Manifest != "" && !utf8.ValidString(l.Pattern):
		return fmt.Errorf("export: a manifest cannot list the files %q, whose names are not UTF-8", l.Pattern)
	}
	if err := CheckPattern(l.Pattern, TableMark, PartMark); err != nil {
		return err
	}
	return CheckPattern(l.Manifest)
}
