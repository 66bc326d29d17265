package examples

import (
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// application scans a date into a string and a time.Time, after the README's two ways to open its database.
const application = `package main

%s
import ("database/sql"; "fmt"; "os"; "time"; "github.com/pgtext/pgtext"; "github.com/pgtext/pgtext/pgxtext")

func main() {
	dsn := os.Args[1]
	{
		%s
		scan(db, err)
	}
	{
		db, err := %s
		scan(db, err)
	}
}

func scan(db *sql.DB, err error) {
	if err != nil {
		panic(err)
	}
	var text string
	var typed time.Time
	err = db.QueryRow("SELECT date '2024-07-31', date '2024-07-31'").Scan(&text, &typed)
	fmt.Println(text, typed.Year(), err)
}
`

func TestReadmesSwapsRunAsPrinted(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	readme, err := os.ReadFile("../README.md")
	pgtest.Check(t, err)
	var lines []any
	for _, pattern := range []string{`(?m)^\+(import .*)`, `(?m)^\+(db, err .*)`, "`(pgxtext.Open[^`]*Native[^`]*)`"} {
		match := regexp.MustCompile(pattern).FindSubmatch(readme)
		if match == nil {
			t.Fatalf("the README has no line like %s", pattern)
		}
		lines = append(lines, match[1])
	}
	name := filepath.Join(t.TempDir(), "main.go")
	pgtest.Check(t, os.WriteFile(name, fmt.Appendf(nil, application, lines...), 0o600))
	out, err := exec.CommandContext(t.Context(), "go", "run", name, pgtest.ServerDSN()).CombinedOutput()
	pgtest.Equal(t, "the error", err, nil)

	swapped := "2024-07-31 2024 <nil>\n"
	if version.Compare(strings.Fields(runtime.Version())[0], "go1.27") < 0 {
		swapped = `2024-07-31 1 sql: Scan error on column index 1, name "date": unsupported Scan, storing driver.Value type string into type *time.Time` + "\n"
	}
	pgtest.Same(t, "the output", string(out), swapped+"2024-07-31T00:00:00Z 2024 <nil>\n")
}
