package outfile

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/pgtext/pgtext/internal/format"
)

// Parts is the files of one table of a [Feed]. The exported fields may be read once Finish has returned.
type Parts struct {
	*format.Output
	Types    []string
	Settings map[string]string
	Files    []FileEntry

	feed    *Feed
	pattern string // with the table's name filled in

	files    []*File // one for each of Files
	finished bool    // the last of them
}

// Describe notes the types of the columns and the settings of the session, for the manifest.
func (p *Parts) Describe(types []string, settings map[string]string) {
	p.Types, p.Settings = types, settings
}

// Next implements format.Parts.
func (p *Parts) Next() (io.Writer, error) {
	if len(p.files) == 0 || p.finished {
		if err := p.openPart(); err != nil {
			return nil, err
		}
	}
	return p.files[len(p.files)-1], nil
}

func (p *Parts) openPart() error {
	number := len(p.files) + 1
	path := partName(p.pattern, number, number)
	file, err := p.feed.create(path)
	if err != nil {
		return err
	}
	p.files, p.Files, p.finished = append(p.files, file), append(p.Files, FileEntry{Path: filepath.ToSlash(path)}), false
	return nil
}

// Done implements format.Parts.
func (p *Parts) Done(rows int64) error {
	file, entry := p.files[len(p.files)-1], &p.Files[len(p.Files)-1]
	if err := file.Close(); err != nil {
		return err
	}
	entry.Rows, entry.Bytes, entry.SHA256, p.finished = rows, file.disk.size, file.sha256, true
	return p.renumber()
}

// renumber gives the first parts as many digits as the last has, which is more than they got if there are over 9,999.
func (p *Parts) renumber() error {
	for i, file := range p.files {
		path := partName(p.pattern, i+1, len(p.files))
		if filepath.ToSlash(path) == p.Files[i].Path {
			break
		}
		t, err := p.feed.findTarget(path)
		if err != nil {
			return err
		}
		if err := file.retarget(t); err != nil {
			return fmt.Errorf("export: %w", writeError(t.path, err))
		}
		p.Files[i].Path = filepath.ToSlash(path)
	}
	return nil
}
