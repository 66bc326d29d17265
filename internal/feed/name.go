package feed

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// urlScheme takes one slash as enough, since filepath.Join drops the second. One letter is a drive on Windows.
	urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+:/`)
	anyMark   = regexp.MustCompile(`\{[^{}/]*\}`)
)

// CheckLocal refuses a URL, which would become a local folder.
func CheckLocal(name string) error {
	scheme := urlScheme.FindString(name)
	if scheme == "" {
		return nil
	}
	// The rest of the URL is not shown, since it may hold a password.
	return fmt.Errorf("export: %s/… is a URL, but pgtext writes only local files: "+
		`upload them afterwards, or pipe the output as in "Piping to an object store" in docs/recipes.md`, scheme)
}

// CheckPattern is CheckLocal for a name in which braces are marks. It also refuses any mark but those given, which would
// stay in the name. A folder that exists may have braces.
func CheckPattern(name string, marks ...string) error {
	if err := CheckLocal(name); err != nil {
		return err
	}
	for _, place := range anyMark.FindAllStringIndex(name, -1) {
		mark := name[place[0]:place[1]]
		if slices.Contains(marks, mark) || isInFolderThatExists(name, place[1]) {
			continue
		}
		if len(marks) == 0 {
			return fmt.Errorf("export: nothing would be put for %s in %s, which is the name of one file", mark, name)
		}
		return fmt.Errorf("export: nothing would be put for %s in %s, where pgtext knows only %s: put its value in the name",
			mark, name, strings.Join(marks, " and "))
	}
	return nil
}

// isInFolderThatExists reports whether the element of name that reaches to this offset is a folder on the disk.
func isInFolderThatExists(name string, offset int) bool {
	rest := strings.IndexByte(filepath.ToSlash(name[offset:]), '/')
	if rest < 0 {
		return false
	}
	info, err := os.Stat(name[:offset+rest])
	return err == nil && info.IsDir()
}
