package feed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"unicode"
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

func (p pattern) path(table, number string) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(p), PartMark, number), TableMark, table)
}

// readings yields each table and number for which the pattern gives this path. There can be several, as for t10001
// and {table}{part}. It takes no longer for many tables than for one.
func (p pattern) readings(path string) iter.Seq2[string, string] {
	tables, parts := strings.Count(string(p), TableMark), strings.Count(string(p), PartMark)
	free := len(path) - len(p.path("", ""))
	return func(yield func(table, number string) bool) {
		// The length of the number gives that of the name, and so the place of both.
		for digits := min(parts, 1); digits*parts <= free && (parts > 0 || digits == 0); digits++ {
			size := min(tables, 1) * (free - digits*parts) / max(tables, 1)
			at := func(mark string, n int) string {
				before, _, _ := strings.Cut(string(p), mark)
				return path[len(before)+strings.Count(before, TableMark)*(size-len(TableMark))+strings.Count(before, PartMark)*(digits-len(PartMark)):][:n]
			}
			table, number := at(TableMark, size), at(PartMark, digits)
			if strings.Trim(number, "0123456789") != "" || strings.Contains(table, "/") || tables > 0 && size == 0 {
				continue
			}
			if p.path(table, number) == path && !yield(table, number) {
				return
			}
		}
	}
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
			if !pattern(element).has(TableMark) && !pattern(element).has(PartMark) {
				if _, err := os.Lstat(filepath.Join(folder, parent, element)); err == nil {
					next = append(next, path.Join(parent, element))
				}
				continue
			}
			entries, err := os.ReadDir(filepath.Join(folder, parent))
			// A drop folder takes files, but shows none.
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

// tableFileNames returns what stands for {table} for each name, which is spelled as in SQL. The results differ even on
// a file system that ignores case: among names that differ only in case, all but plain lower case is escaped.
func tableFileNames(tables []string) ([]string, error) {
	fold := func(s string) string { return strings.ToLower(strings.ToUpper(s)) }
	names, uses := make([]string, len(tables)), map[string]int{}
	for i, table := range tables {
		// The accent of a decomposed letter is no letter, so it is escaped, and cannot pass for the composed one.
		names[i] = escapeTable(table, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		uses[fold(names[i])]++
	}
	seen := map[string]bool{}
	for i, table := range tables {
		if uses[fold(names[i])] > 1 {
			names[i] = escapeTable(table, func(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' })
		}
		if seen[names[i]] {
			return nil, fmt.Errorf("export: table %s is named twice, and would overwrite its own files", table)
		}
		seen[names[i]] = true
	}
	return names, nil
}

// Windows takes a name that starts like this for a device, whatever its extension.
var deviceName = regexp.MustCompile(`^(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$)`)

// escapeTable drops SQL's quotes, and escapes each byte as a URL would, except those of the characters to keep,
// underscores, hyphens and the dot after the schema.
func escapeTable(table string, keep func(rune) bool) string {
	var b strings.Builder
	quoted, previous := false, ""
	for char := range strings.SplitSeq(table, "") { // an invalid byte is a character of its own
		r := []rune(char)[0]
		switch {
		case r == '"':
			if quoted = !quoted; quoted && previous == `"` { // a doubled quote is part of the name
				b.WriteString("%22")
			}
		case keep(r) || r == '_' || b.Len() > 0 && (r == '-' || r == '.' && !quoted):
			b.WriteString(char)
		default:
			for _, c := range []byte(char) {
				fmt.Fprintf(&b, "%%%02X", c)
			}
		}
		previous = char
	}
	name := b.String()
	if deviceName.MatchString(name) {
		name = fmt.Sprintf("%%%02X%s", name[0], name[1:])
	}
	const longest = 160 // leaves room for the rest of the pattern within the usual limit of 255 bytes
	if len(name) > longest {
		sum := sha256.Sum256([]byte(table))
		name = fmt.Sprintf("%s~%x", strings.ToValidUTF8(name[:longest-17], ""), sum[:8])
	}
	return name
}
