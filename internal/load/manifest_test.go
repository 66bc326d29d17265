package load_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// The test is not parallel, since it counts the allocations of the whole process.
func TestAFloodOfEmptyObjectsTakesLittleMemory(t *testing.T) {
	flood := "[" + strings.Repeat("{},", 1<<18) + "{}]"
	table := `"name": "t", "files": [{"path": "t.csv", "sha256": "` + strings.Repeat("0", 64) + `"}]`
	name := filepath.Join(t.TempDir(), "m.json")
	for _, keys := range []string{
		`"tables": FLOOD`,
		`"tables": [{"name": "t", "files": FLOOD}]`,
		`"tables": [{` + table + `, "columns": FLOOD}]`,
		`"tables": [{` + table + `}], "sequences": FLOOD`,
		`"tables": [{` + table + `}], "options": {"header": FLOOD}`,
	} {
		check(t, os.WriteFile(name, []byte(`{"version": 1, `+strings.Replace(keys, "FLOOD", flood, 1)+"}"), 0o666))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := load.Verify(t.Context(), name)
		runtime.ReadMemStats(&after)
		if err == nil || len(err.Error()) > 500 {
			t.Errorf("%s: the error is %.500v", keys, err)
		}
		// Each byte is copied a few times, as buffers grow. Decoding the objects would take 50 to 500 bytes for each.
		if perByte := (after.TotalAlloc - before.TotalAlloc) / uint64(len(flood)); perByte > 30 {
			t.Errorf("%s: %d bytes were allocated for each of the manifest's", keys, perByte)
		}
	}
}

func TestAManifestIsRefusedAtTheFirstFileWithoutAHash(t *testing.T) {
	t.Parallel()
	const table = `{"name": "t", "files": [{"path": "t.csv"}]}`
	name := filepath.Join(t.TempDir(), "m.json")
	check(t, os.WriteFile(name, []byte(`{"version": 1, "tables": [`+table+`]}`), 0o666))
	_, err := load.Open(name)
	pgtest.Fails(t, err, `no SHA-256 for the file "t.csv"`)
}

func TestSelect(t *testing.T) {
	t.Parallel()
	all := []export.ManifestTable{
		{Name: "a.t"}, {Name: "b.t"}, {Name: `a."Odd ""t"""`}, {Name: "totals"}, {Name: "a.totals"},
		{Name: "a.parent", OmittedPartitions: []string{"a.part"}}, {Name: "a.part"},
	}
	for names, want := range map[string]string{
		"b.t|A.T|a.t": "a.t|b.t",
		`"Odd ""t"""`: `a."Odd ""t"""`,
		"totals":      "totals",
		"parent":      "a.parent|a.part",
		"t":           "t could be any of a.t, b.t",
		"a.t|missing": "the feed has no table missing",
		"":            "the feed has no table",
	} {
		f := load.Feed{Manifest: export.Manifest{Tables: all}}
		if err := f.Select(strings.Split(names, "|")); err != nil {
			pgtest.Fails(t, err, want)
			continue
		}
		var got []string
		for _, table := range f.Tables {
			got = append(got, table.Name)
		}
		pgtest.Equal(t, names, strings.Join(got, "|"), want)
	}
}
