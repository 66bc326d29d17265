package feed

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// The marks that a pattern of file names can have.
const (
	TableMark = "{table}"
	PartMark  = "{part}"
)

const minPartDigits = 4

// A pattern is the path of a feed's files from its folder, with forward slashes and marks.
type pattern string

// partNumber returns what stands for {part}, counted from 1, with as many digits as let all the parts sort by name.
func partNumber(part, parts int) string {
	return fmt.Sprintf("%0*d", max(minPartDigits, len(strconv.Itoa(parts))), part)
}

func (p pattern) has(mark string) bool { return strings.Contains(string(p), mark) }

func (p pattern) hasMarks() bool { return p.has(TableMark) || p.has(PartMark) }

func (p pattern) dir() pattern { return pattern(path.Dir(string(p))) }

func (p pattern) path(table, number string) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(p), PartMark, number), TableMark, table)
}

// readings yields each table's name and part's number for which the pattern gives this path. There can be several, as for t10001
// and {table}{part}. It takes no longer for many tables than for one.
func (p pattern) readings(path string) iter.Seq2[string, string] {
	tableMarks := strings.Count(string(p), TableMark)
	partMarks := strings.Count(string(p), PartMark)
	filledIn := len(path) - len(p.path("", "")) // how many of the path's bytes stand for marks
	fewestDigits, mostDigits := 0, 0
	if partMarks > 0 {
		fewestDigits, mostDigits = 1, filledIn/partMarks
	}
	return func(yield func(table, number string) bool) {
		if filledIn < 0 {
			return
		}
		// Try each length for the number. That leaves one length for the name, and fixes where both stand.
		for digits := fewestDigits; digits <= mostDigits; digits++ {
			nameSize := 0
			if tableMarks > 0 {
				nameSize = (filledIn - digits*partMarks) / tableMarks
			}
			table := path[p.offsetOf(TableMark, nameSize, digits):][:nameSize]
			number := path[p.offsetOf(PartMark, nameSize, digits):][:digits]
			isNumber := strings.Trim(number, "0123456789") == ""
			isName := tableMarks == 0 || table != "" && !strings.Contains(table, "/")
			if !isNumber || !isName || p.path(table, number) != path {
				continue
			}
			if !yield(table, number) {
				return
			}
		}
	}
}

// offsetOf returns where the value of the first such mark starts in a path whose name and number have these lengths.
func (p pattern) offsetOf(mark string, nameSize, digits int) int {
	before, _, _ := strings.Cut(string(p), mark)
	return len(before) +
		strings.Count(before, TableMark)*(nameSize-len(TableMark)) +
		strings.Count(before, PartMark)*(digits-len(PartMark))
}

// fits reports whether the pattern gives this path, for some table and part.
func (p pattern) fits(path string) bool {
	for range p.readings(path) {
		return true
	}
	return false
}

// find returns the paths below a folder that the pattern may give: each of their elements fits.
func (p pattern) find(folder string) ([]string, error) {
	paths := []string{"."}
	for element := range strings.SplitSeq(string(p), "/") {
		var next []string
		for _, parent := range paths {
			if !pattern(element).hasMarks() {
				if _, err := os.Lstat(filepath.Join(folder, parent, element)); err == nil {
					next = append(next, path.Join(parent, element))
				}
				continue
			}
			entries, err := os.ReadDir(filepath.Join(folder, parent))
			// A folder for uploads may let us write files, and not list them.
			if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
				return nil, fmt.Errorf("export: cannot look for the files of an earlier run: %w", err)
			}
			for _, entry := range entries {
				if pattern(element).fits(entry.Name()) {
					next = append(next, path.Join(parent, entry.Name()))
				}
			}
		}
		paths = next
	}
	return paths, nil
}
