package aligned_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/rangetable"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func within(r rune, ranges ...[2]rune) bool {
	return slices.ContainsFunc(ranges, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
}

// mayDiffer reports whether the width of r depends on the version of psql or of Go's Unicode tables.
func mayDiffer(r rune, psqlVersion int) bool {
	switch {
	case within(r, [][2]rune{{0x2630, 0x2637}, {0x268a, 0x268f}, {0x4dc0, 0x4dff}, {0x1d300, 0x1d376}, {0x1171e, 0x1171e}}...):
		return true // Unicode 16 changed these
	case psqlVersion >= 16:
		return false
	case unicode.Is(unicode.Cf, r):
		return true
	case psqlVersion == 15:
		return false
	}
	// psql 14 has a short list of wide characters, without emoji, and knows no marks beyond the first plane.
	return within(r, [][2]rune{
		{0x1734, 0x1734}, {0x231a, 0x2b55}, {0x300a, 0x301b}, {0x3248, 0x324f}, {0xa960, 0xa97c}, {0xfe10, 0xfe19}, {0xff60, 0xff60},
		{0x10000, 0x1ffff}, {0x30000, unicode.MaxRune},
	}...)
}

func TestWidthOfEveryCharacterEqualsPsqls(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	f := newFixture(t)
	var version int
	_, err := fmt.Sscanf(f.psql("", "--version"), "psql (PostgreSQL) %d", &version)
	pgtest.Check(t, err)
	unicodeVersion := "13.0.0" // one that both psql and Go know
	if version >= 16 {
		unicodeVersion = "15.0.0"
	}
	var characters strings.Builder
	rangetable.Visit(rangetable.Assigned(unicodeVersion), func(r rune) {
		if r > 0 && !unicode.In(r, unicode.Cs, unicode.Co) && !mayDiffer(r, version) {
			characters.WriteRune(r)
		}
	})
	pgtest.Exec(t, f.db, "CREATE TABLE characters (c text)")
	pgtest.Exec(t, f.db, "INSERT INTO characters SELECT unnest(string_to_array($1, NULL))", characters.String())
	const query = "SELECT c, to_hex(ascii(c)) FROM characters ORDER BY ascii(c)"
	pgtest.Same(t, "characters", f.export(f.db, aligned, query), f.psql(query))
}
