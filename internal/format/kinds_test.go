package format_test

import (
	"testing"

	"github.com/pgtext/pgtext/internal/format"
)

func TestANameMayNotPromiseAnotherFormat(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name string
		kind *format.Kind
		ok   bool
	}{
		{"a.XLSX", format.CSV, false}, {"a.parquet", format.CSV, false}, {"a.json", format.CSV, false}, {"a.jsonl", format.JSON, false},
		{"a.xlsx", format.XLSX, true}, {"a.json", format.JSONLines, true}, {"a.tsv", format.Text, true}, {"a.json/b", format.CSV, true},
	} {
		if err := c.kind.CheckFileName(c.name); (err == nil) != c.ok {
			t.Errorf("%s for %s: got %v, want ok to be %v", c.name, c.kind.Name, err, c.ok)
		}
	}
}
