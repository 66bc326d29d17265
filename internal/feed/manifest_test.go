package feed_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/feed"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// It is not parallel, since it measures the whole process.
func TestAFloodOfEmptyObjectsTakesLittleMemoryToRefuse(t *testing.T) {
	flood := strings.Repeat("{},", 1<<19) + "{}"
	for want, text := range map[string]string{
		"has no files":          `{"version": 1, "tables": [` + flood + `]}`,
		"not inside its folder": `{"version": 1, "tables": [{"files": [` + flood + `]}]}`,
	} {
		name := filepath.Join(t.TempDir(), "m.json")
		put(t, text, name)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := feed.ReadManifest(name)
		runtime.ReadMemStats(&after)
		pgtest.Fails(t, err, want)
		if used := after.TotalAlloc - before.TotalAlloc; used > 10*uint64(len(text)) {
			t.Errorf("%s: %d bytes were allocated for a manifest of %d", want, used, len(text))
		}
	}
}

func TestRowsAndOtherProgramsFilesAreNoManifests(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	put(t, "old", dir, "a.csv")
	listing := listingOf("a.csv")
	put(t, listing+"\n"+listing+"\n", dir, "lines.json")
	put(t, "["+listing+"]", dir, "array.json")
	put(t, `{"name": "an app", "version": "1.0.0"}`, dir, "package.json")
	check(t, feed.CheckUnlisted([]string{filepath.Join(dir, "a.csv")}, ""))

	put(t, "\uFEFF\n"+listing, dir, "listing.json")
	pgtest.Fails(t, feed.CheckUnlisted([]string{filepath.Join(dir, "a.csv")}, ""), "listing.json lists a.csv")
}
