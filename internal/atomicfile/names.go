package atomicfile

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// tokenSize is the length of the random text that tells one set's files from another's.
const tokenSize = 10

var (
	isTemporary = regexp.MustCompile(fmt.Sprintf(`(?s)^\..+\.[A-Z2-7]{%d}\.tmp$`, tokenSize))
	isKept      = regexp.MustCompile(fmt.Sprintf(`(?s)^.+\.[A-Z2-7]{%d}\.kept$`, tokenSize))
)

// IsUnpublished reports whether path is that of a file which some set has written, and has not given its name.
func IsUnpublished(path string) bool {
	base := filepath.Base(path)
	return isTemporary.MatchString(base) || isKept.MatchString(base)
}

// temporaryName returns .NAME.TOKEN.tmp, beside target.
//
// The files of a set share one token. So two names that the file system takes for one, whether by their case, their
// accents or a mount, also have one temporary name, and creating the second fails.
func temporaryName(target, token string) string {
	dir, base := splitShort(target)
	return dir + "." + base + "." + token + ".tmp"
}

// keptName returns NAME.TOKEN.kept, beside target.
func keptName(target, token string) string {
	dir, base := splitShort(target)
	return dir + base + "." + token + ".kept"
}

// splitShort splits a path, and shortens its last element to leave room within the usual limit of 255 bytes.
func splitShort(path string) (dir, base string) {
	const longest = 200
	dir, base = filepath.Split(path)
	if len(base) > longest {
		sum := sha256.Sum256([]byte(strings.ToLower(base)))
		base = fmt.Sprintf("%s~%x", strings.ToValidUTF8(base[:longest], ""), sum[:8])
	}
	return dir, base
}
