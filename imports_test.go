package pgtext_test

import (
	"database/sql"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// This test binary links neither pgxtext nor pqtext, and must stay so.
func TestDriverWithoutItsPackageIsRefused(t *testing.T) {
	db, err := backend.OpenDB(pgtext.Wrap(stdlib.GetDefaultDriver()), pgtest.ServerDSN())
	check(t, err)
	pgtest.Fails(t, pgtest.Keep(t, db).PingContext(ctx), `import _ "github.com/pgtext/pgtext/pgxtext"`)

	connector, err := pq.NewConnector(pgtest.ServerDSN())
	check(t, err)
	pgtest.Fails(t, pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(connector))).PingContext(ctx), `import _ "github.com/pgtext/pgtext/pqtext"`)
}

func TestWhatEachPackageLinks(t *testing.T) {
	for pkg, allowed := range map[string][]string{
		".": nil, "./textcodec": nil,
		"./pqtext":  {"github.com/lib/pq"},
		"./pgxtext": {"github.com/jackc/", "golang.org/x/"},
		"./export":  {"github.com/klauspost/compress", "golang.org/x/sync", "golang.org/x/text", "golang.org/x/sys"},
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
