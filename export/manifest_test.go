package export_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// Users have stored feeds like these, so the samples must never change. The first has only the keys that every manifest
// has. A released command wrote the second, with all the keys that it knew.
const (
	sampleManifest   = "testdata/manifest-v1/manifest.json"
	releasedManifest = "testdata/feed-v1/manifest.json"
)

func TestVersion1ManifestStillOpens(t *testing.T) {
	t.Parallel()
	checkOpens(t, sampleManifest, 3)
	checkOpens(t, releasedManifest, 6)
}

// checkOpens verifies a feed's files, and checks that a Manifest holds each key of its manifest.
func checkOpens(t *testing.T, manifest string, wantFiles int) {
	files, _, err := load.Verify(t.Context(), manifest)
	pgtest.Check(t, err)
	pgtest.Equal(t, "files verified", files, wantFiles)

	stored, err := os.ReadFile(manifest)
	pgtest.Check(t, err)
	var m export.Manifest
	pgtest.Check(t, json.Unmarshal(stored, &m))
	written, err := json.Marshal(m)
	pgtest.Check(t, err)
	var before, after any
	pgtest.Check(t, json.Unmarshal(stored, &before))
	pgtest.Check(t, json.Unmarshal(written, &after))
	checkKept(t, "manifest", before, after)
}

// checkKept fails unless after has each key and value of before. It may have more keys.
func checkKept(t *testing.T, path string, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		object, _ := after.(map[string]any)
		for key, value := range before {
			checkKept(t, path+"."+key, value, object[key])
		}
	case []any:
		list, _ := after.([]any)
		pgtest.Equal(t, "length of "+path, len(list), len(before))
		for i := range min(len(list), len(before)) {
			checkKept(t, path+"[]", before[i], list[i])
		}
	default:
		pgtest.Equal(t, path, after, before)
	}
}
