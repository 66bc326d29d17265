package pgtext_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEachPackageLinksOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	for pkg, allowed := range map[string][]string{
		".": nil, "./textcodec": nil,
		"./mocktext":    {"github.com/DATA-DOG/go-sqlmock"},
		"./pqtext":      {"github.com/lib/pq"},
		"./pgxtext":     {"github.com/jackc/", "golang.org/x/"},
		"./export":      {"github.com/klauspost/compress", "golang.org/x/sync", "golang.org/x/text", "golang.org/x/sys", "github.com/google/renameio"},
		"./export/xlsx": {"github.com/klauspost/compress", "golang.org/x/", "github.com/google/renameio"},
		"./export/parquet": {"github.com/klauspost/compress", "golang.org/x/", "github.com/google/", "github.com/parquet-go/",
			"github.com/andybalholm/brotli", "github.com/pierrec/lz4", "github.com/twpayne/go-geom", "google.golang.org/protobuf"},
		"./export/pgxexport": {"github.com/jackc/", "golang.org/x/", "github.com/klauspost/compress", "github.com/google/renameio"},
	} {
		out, err := exec.CommandContext(ctx, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", pkg).Output()
		check(t, err)
	modules:
		for module := range strings.FieldsSeq(string(out)) {
			for _, prefix := range allowed {
				if strings.HasPrefix(module, prefix) {
					continue modules
				}
			}
			t.Errorf("%s links %s", pkg, module)
		}
	}
}
