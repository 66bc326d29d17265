package export_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// Users have stored manifests like this one, so the sample must never change.
const sampleManifest = "testdata/manifest-v1/manifest.json"

func TestVersion1ManifestStillOpens(t *testing.T) {
	t.Parallel()
	files, _, err := load.Verify(t.Context(), sampleManifest)
	pgtest.Check(t, err)
	pgtest.Equal(t, "files verified", files, 3)

	stored, err := os.ReadFile(sampleManifest)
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
