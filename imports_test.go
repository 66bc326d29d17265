package pgtext_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestEachPackageLinksOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	for pkg, allowed := range map[string][]string{
		".": nil, "./textcodec": nil,
		"./mocktext":         {"github.com/DATA-DOG/go-sqlmock"},
		"./pqtext":           {"github.com/lib/pq"},
		"./pgxtext":          {"github.com/jackc/", "golang.org/x/"},
		"./export":           {"github.com/klauspost/compress", "golang.org/x/sync", "golang.org/x/text", "golang.org/x/sys", "github.com/google/renameio"},
		"./export/xlsx":      {"github.com/klauspost/compress", "golang.org/x/", "github.com/google/renameio"},
		"./export/parquet":   {"github.com/klauspost/compress", "golang.org/x/", "github.com/google/renameio", "github.com/parquet-go/"},
		"./export/pgxexport": {"github.com/jackc/", "golang.org/x/", "github.com/klauspost/compress", "github.com/google/renameio"},
	} {
		out, err := exec.CommandContext(ctx, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", pkg).Output()
		check(t, err)
	modules:
		for linked := range strings.FieldsSeq(string(out)) {
			for _, prefix := range allowed {
				if strings.HasPrefix(linked, prefix) {
					continue modules
				}
			}
			t.Errorf("%s links %s", pkg, linked)
		}
	}
}

const module = "github.com/pgtext/pgtext"

// layers are the module's packages from the top down. A package that is not named is in its nearest named parent's.
var layers = [][]string{
	{"examples", "internal/testing"},
	{"cmd/pgtext"},
	{"internal/psql", "internal/load"},
	{"export/pgxexport", "export/xlsx", "export/parquet"},
	{"export", "pgxtext", "pqtext", "mocktext"},
	{"."},
	{"internal/backend", "internal/tablescan", "internal/feed", "internal/httpout"},
	{"internal/source", "internal/format", "internal/querylog"},
	{"internal/session", "internal/column", "internal/sqltext", "internal/atomicfile", "internal/compress"},
	{"textcodec"},
	{"internal/tz", "internal/servererror"},
}

// layerOf returns the index of a package's layer, or -1 if it has none.
func layerOf(pkg string) int {
	for {
		layer := slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, pkg) })
		if layer >= 0 || path.Dir(pkg) == "." {
			return layer
		}
		pkg = path.Dir(pkg)
	}
}

// ownImports returns, for each of the module's packages, those of the module that it imports outside its tests.
func ownImports(t *testing.T) map[string][]string {
	out, err := exec.CommandContext(ctx, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	check(t, err)
	imports := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		var own []string
		for name := range strings.FieldsSeq(line) {
			if rest, ok := strings.CutPrefix(name, module); ok {
				own = append(own, path.Clean("."+rest))
			}
		}
		imports[own[0]] = own[1:]
	}
	return imports
}

func TestNoImportPointsUp(t *testing.T) {
	t.Parallel()
	for pkg, imports := range ownImports(t) {
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer: give it one here and in docs/architecture.md", pkg)
		}
		for _, imported := range imports {
			if layer := layerOf(imported); layer >= 0 && layer < layerOf(pkg) {
				t.Errorf("%s imports %s, which is above it", pkg, imported)
			}
		}
	}
}

// What the command does with an export, a Go program must be able to do too.
func TestTheCommandExportsThroughThePublicPackages(t *testing.T) {
	t.Parallel()
	imports := ownImports(t)["cmd/pgtext"]
	if !slices.Contains(imports, "export") {
		t.Fatalf("the command's imports are %q", imports)
	}
	for _, imported := range imports {
		for _, private := range []string{"feed", "tablescan", "atomicfile", "format", "source"} {
			if strings.HasPrefix(imported+"/", "internal/"+private+"/") {
				t.Errorf("the command imports %s", imported)
			}
		}
	}
}
