//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

// objectStore stands in for the aws command. It keeps its objects in the current folder, under their keys.
const objectStore = `aws() {
	to=${4#s3://}
	mkdir -p "$(dirname "$to")"
	case "$1 $2 $3" in
	"s3 cp -") cat > "$to" ;;
	"s3 mv s3://"*) mv "${3#s3://}" "$to" ;;
	*) return 2 ;;
	esac
}
`

// A recipe is the code blocks under one heading of docs/recipes.md, and a database to run them on.
type recipe struct {
	*shell
	blocks []string
}

var recipeTests = map[string]func(*testing.T, recipe){
	"A nightly feed": func(t *testing.T, r recipe) {
		for range 2 { // the second run replaces the first
			if out := r.run(0, true); !strings.Contains(out, "sales.orders: 3 rows") || !strings.Contains(out, "verified 2 files") {
				t.Errorf("the summary lacks the table's line, or the count of verified files:\n%s", out)
			}
		}
	},
	"A masked copy for staging": testStagingRecipe,
	"A monthly report with three sheets": func(t *testing.T, r recipe) {
		r.oracle.Run("INSERT INTO sales.orders VALUES (4, 'north', '2025-12-31 23:30Z', 2.5), (5, 'north', '2026-01-20Z', 4)")
		r.write("regions.sql", r.blocks[0])
		r.run(1, true)
		got := ""
		for _, sheet := range xlsxtest.Read(t, []byte(r.read("report.xlsx"))) {
			got += sheet.Name
			for _, row := range sheet.Rows {
				got += fmt.Sprintf("; %v, %v", row.Cells[0], row.Cells[len(row.Cells)-1])
			}
			got += "\n"
		}
		pgtest.Same(t, "the sheets, with their first and last columns", got, `By region; text region, text total; text north, number 6.5
orders; text id, text total; number 4, number 2.5; number 5, number 4
countries; text country, text customers; text DE, number 1
`)
	},
	"One table in several processes": func(t *testing.T, r recipe) {
		r.run(0, true)
		got := r.read("orders-1.csv") + r.read("orders-2.csv") + r.read("orders-3.csv") + r.read("orders-4.csv")
		pgtest.Equal(t, "the shards", strings.ReplaceAll(got, "id,region,placed_at,total\n", ""), r.oracle.CSV("TABLE sales.orders"))
	},
	"An incremental run": func(t *testing.T, r recipe) {
		r.oracle.Run(r.blocks[0])
		run := 0
		expect := func(want string) {
			t.Helper()
			r.run(1, true)
			run++
			ids := regexp.MustCompile(`(?m)^\d+`).FindAllString(r.read(fmt.Sprintf("orders-%d.csv", run)), -1)
			pgtest.Equal(t, fmt.Sprint("run ", run), strings.Join(slices.Sorted(slices.Values(ids)), " "), want)
		}
		expect("1 2 3")

		// The writers commit in the opposite order to that of their IDs, and of their transactions' IDs.
		first, second := pgtest.NewOracle(t, r.dsn), pgtest.NewOracle(t, r.dsn)
		first.Run("BEGIN; SAVEPOINT s; INSERT INTO sales.orders (id) VALUES (4)")
		second.Run("BEGIN; INSERT INTO sales.orders (id) VALUES (5)")
		r.oracle.Run("INSERT INTO sales.orders (id) VALUES (6)")
		expect("6")
		second.Run("COMMIT")
		expect("5")
		first.Run("COMMIT; UPDATE sales.orders SET total = 0 WHERE id = 2")
		expect("2 4")
		expect("")
		testMergingRuns(t, r)
	},
	"A psql job, before and after": func(t *testing.T, r recipe) {
		r.write("report.sql", r.blocks[0])
		r.run(1, true)
		before := r.read("report.csv")
		pgtest.Equal(t, "psql's report", before, "id,placed_at,total\n1,1970-01-01 01:00:01+01,1.5\n3,1970-01-01 01:00:03+01,4.5\n")
		r.write("report.csv", "")
		r.run(2, true)
		pgtest.Equal(t, "pgtext's report", r.read("report.csv"), before)
	},
	"Piping to an object store": func(t *testing.T, r recipe) {
		want, err := r.oracle.TryCopy("SELECT row_to_json(o) FROM sales.orders o", "FORMAT text")
		check(t, err)
		r.run(0, true)
		r.oracle.Run("DROP TABLE sales.orders")
		r.run(0, false) // and leaves the object alone
		pgtest.Equal(t, "the object", r.gunzip("warehouse/orders.jsonl.gz"), want)
	},
}

func TestRecipesRunAsTheyStand(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	page, err := os.ReadFile("../../docs/recipes.md")
	check(t, err)
	sections := strings.Split(string(page), "\n## ")[1:]
	pgtest.Equal(t, "recipes on the page", len(sections), len(recipeTests))
	dsn := newDatabase(t, "UTF8")
	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			test, ok := recipeTests[title]
			if !ok {
				t.Fatal("this recipe has no test")
			}
			test(t, newRecipe(t, dsn, section))
		})
	}
}

func newRecipe(t *testing.T, dsn, section string) recipe {
	server, err := pgconn.ParseConfig(dsn)
	check(t, err)
	r := recipe{shell: &shell{t: t, dir: t.TempDir(), dsn: dsn, oracle: pgtest.NewOracle(t, pgtest.With(dsn, "timezone=UTC"))}}
	r.env = []string{
		"PATH=" + r.dir + ":" + pgserver.BinDir() + ":" + os.Getenv("PATH"), "PGTZ=UTC", "PGHOST=" + server.Host, fmt.Sprint("PGPORT=", server.Port),
		"PGUSER=" + server.User, "PGPASSWORD=" + server.Password, "PGDATABASE=" + server.Database,
	}
	check(t, os.Symlink(r.command().Path, r.dir+"/pgtext"))
	r.oracle.Run(`DROP SCHEMA IF EXISTS sales CASCADE; CREATE SCHEMA sales;
		CREATE TABLE sales.customers (id serial PRIMARY KEY, name text, country text, password_hash text);
		INSERT INTO sales.customers VALUES (DEFAULT, 'Ada', 'DE', 'x');
		CREATE TABLE sales.orders AS SELECT g AS id, (ARRAY['south', 'north'])[g % 2 + 1] AS region, to_timestamp(g) AS placed_at, g * 1.5 AS total
		FROM generate_series(1, 3) g`)
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		r.blocks = append(r.blocks, block[1])
	}
	return r
}

func (r recipe) run(block int, succeeds bool) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "bash", "-c", objectStore+r.blocks[block])
	cmd.Dir, cmd.Env = r.dir, r.command().Env
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds {
		r.t.Fatalf("the script's error is %v, and it should succeed: %v\n%s", err, succeeds, out)
	}
	return string(out)
}
