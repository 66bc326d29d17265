package compat

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	// These keep in go.mod what only the snippets need.
	_ "github.com/DATA-DOG/go-sqlmock"

	_ "github.com/pgtext/pgtext/export/parquet"
	_ "github.com/pgtext/pgtext/export/pgxexport"
	_ "github.com/pgtext/pgtext/export/xlsx"
)

// prelude has all that a snippet may take for granted.
const prelude = `package manual
import (
	"context"; "database/sql"; "fmt"; "io"; "log/slog"; "net/http"; "os"; "strings"; "time"
	"github.com/DATA-DOG/go-sqlmock"; "github.com/XSAM/otelsql"; "github.com/jmoiron/sqlx"; "github.com/pressly/goose/v3"
	"github.com/golang-migrate/migrate/v4"; migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/jackc/pgx/v5"; "github.com/jackc/pgx/v5/multitracer"; "github.com/jackc/pgx/v5/pgxpool"; "github.com/jackc/pgx/v5/stdlib"
	"github.com/uptrace/bun"; "github.com/uptrace/bun/dialect/pgdialect"; "gorm.io/driver/postgres"; "gorm.io/gorm"
	"github.com/pgtext/pgtext"; "github.com/pgtext/pgtext/export"; "github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/export/xlsx"; "github.com/pgtext/pgtext/pqtext"; "github.com/pgtext/pgtext/textcodec"
	"github.com/pgtext/pgtext/export/pgxexport"; "github.com/pgtext/pgtext/mocktext"; "github.com/pgtext/pgtext/export/parquet"
)
var (ctx context.Context; db *sql.DB; conn *sql.Conn; pool *pgxpool.Pool; dsn, day string; w http.ResponseWriter; opts export.Options; files export.Files; tx pgx.Tx; r *http.Request; otherTracer pgx.QueryTracer)
`

// The README's program is compiled by .ci/install-check.
func TestManualSnippetsCompile(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	check(t, err)
	source := []byte(prelude)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, snippet := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(text, -1) {
			source = fmt.Appendf(source, "func _() {\n//line %s:1\n%s}\n", filepath.Base(page), snippet[1])
		}
	}
	name := filepath.Join(t.TempDir(), "manual.go")
	check(t, os.WriteFile(name, source, 0o600))

	// Snippets leave results and imports unused, so the build fails. It must fail for that alone.
	out, _ := exec.CommandContext(ctx, "go", "build", "-gcflags=-e", name).CombinedOutput()
	unused := 0
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "declared and not used") {
			unused++
		} else if !strings.Contains(line, "and not used") && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "go: downloading") {
			t.Error(line)
		}
	}
	if unused == 0 {
		t.Errorf("the compiler did not reach the snippets: %s", out)
	}
}
