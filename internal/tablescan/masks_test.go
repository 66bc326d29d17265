package tablescan_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type specs = []export.TableSpec

// refusesSpecs fails the test unless the error is ErrOptions and names the cause, and no file is left.
func (w *world) refusesSpecs(cause string, specs ...export.TableSpec) {
	w.Helper()
	dir := w.TempDir()
	_, err := w.tryTables(dir, export.Options{}, specs...)
	if !errors.Is(err, export.ErrOptions) {
		w.Errorf("%v: the error is %v, want ErrOptions", specs, err)
		return
	}
	w.says("the error", err.Error(), cause)
	files, _ := os.ReadDir(dir)
	pgtest.Equal(w.T, "files left", len(files), 0)
}

func (w *world) writes(want string, specs ...export.TableSpec) {
	w.Helper()
	pgtest.Equal(w.T, fmt.Sprint(specs), w.contents(w.tables(export.Options{}, specs...)), want)
}

func without(name string, patterns ...string) export.TableSpec {
	return export.TableSpec{Name: name, ExcludeColumns: patterns}
}

func TestColumnGeneratedFromAnExcludedOne(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run(`CREATE TABLE customers (id int, email text, login text GENERATED ALWAYS AS (lower(email)) STORED,
				twice int GENERATED ALWAYS AS (2 * id) STORED); INSERT INTO customers VALUES (1, 'A');
			CREATE TABLE parent (email text, copy text); CREATE TABLE child (email text, copy text GENERATED ALWAYS AS (email) STORED)`)
		w.refusesSpecs(`"login"`, without("customers", "*.email"))
		w.refusesSpecs(`"login"`, export.TableSpec{Schema: w.schema, Exclude: []string{"parent", "child"}, Columns: []string{"login"}, ExcludeColumns: []string{"email"}})
		w.writes("customers[id twice] [1,2]", without("customers", "*.email", "login"))
		w.writes("customers[id] [1]", export.TableSpec{Schema: w.schema, Exclude: []string{"parent", "child"}, ExcludeColumns: []string{"email"}})
		w.refuses(`"login"`, without("customers", "email"))

		// Before PostgreSQL 16 a child may generate a column that its parent stores.
		if w.Exec(ctx, "ALTER TABLE child INHERIT parent").Close() == nil {
			w.refusesSpecs(`"copy"`, without("parent", "email"))
		}
	})
}

func TestViewOfWhatIsMasked(t *testing.T) {
	pgtest.Slow(t)
	inWorld(t, func(w *world) {
		w.Run(`CREATE TABLE c (id int, email text, login text GENERATED ALWAYS AS (lower(email)) STORED); INSERT INTO c VALUES (1, 'A');
			CREATE VIEW plain AS SELECT id, email FROM c; CREATE VIEW nested AS TABLE plain; CREATE VIEW ids AS SELECT id FROM plain;
			CREATE VIEW renamed AS SELECT email AS mail FROM c; CREATE MATERIALIZED VIEW stored AS TABLE renamed;
			CREATE VIEW twice AS SELECT email, upper(email) FROM c; CREATE VIEW logins AS SELECT login FROM c;
			CREATE VIEW whole AS SELECT id, to_json(c) FROM c; CREATE VIEW aliased AS SELECT mail, 1 AS email FROM c u(id, mail);
			CREATE TABLE p (id int, ip text) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p DEFAULT; CREATE VIEW all_ips AS TABLE p`)
		table := export.TableSpec{Name: "c", Columns: []string{"id"}, ExcludeColumns: []string{"*.email"}}
		for _, view := range []string{"plain", "nested", "ids"} {
			w.writes("c[id] [1] "+view+"[id] [1]", table, export.TableSpec{Name: view})
		}
		for view, column := range map[string]string{"renamed": "mail", "stored": "mail", "twice": "upper", "logins": "login", "whole": "id", "aliased": "mail"} {
			w.refusesSpecs(fmt.Sprintf("%q of %s.%s", column, w.schema, view), table, export.TableSpec{Name: view})
		}
		w.refusesSpecs(`"email" of `+w.schema+".nested", without("c", "c.email", "login"), export.TableSpec{Name: "nested"})
		w.refusesSpecs(`"ip" of `+w.schema+".all_ips", without("p1", "p1.ip"), export.TableSpec{Name: "all_ips"})
		w.writes("c[id] [1] mails[mail] [A]", table, export.TableSpec{Name: "mails", Query: "TABLE renamed"})

		mask := func(name string) export.TableSpec {
			return export.TableSpec{Name: w.schema + "." + name, Query: "SELECT 0 AS id"}
		}
		w.refusesSpecs(w.schema+".c, whose place", mask("c"), export.TableSpec{Name: "nested"})
		w.refusesSpecs(w.schema+".p1, whose place", mask("p1"), export.TableSpec{Name: "all_ips"})
		w.writes("p1[id] [0] ids[id] [1]", mask("p1"), export.TableSpec{Name: "ids"})
		for _, view := range []string{"plain", "stored"} {
			w.refusesSpecs(view+" is a view", export.TableSpec{Schema: w.schema}, mask(view))
		}
	})
}

func TestTextInAViewIsNoWholeRow(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run(`CREATE TABLE c AS SELECT 1 AS id, 'ab' AS name, 'A' AS email; CREATE VIEW v AS SELECT id FROM c WHERE name ~ 'a.*'`)
		w.writes("c[id name] [1,ab] v[id] [1]", without("c", "email"), export.TableSpec{Name: "v"})
	})
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run(`CREATE TABLE a AS SELECT 1 AS id, 2 AS password_hash; CREATE TABLE "A" AS TABLE a;
			CREATE TABLE b AS SELECT 1 AS id, 2 AS "Password_Hash"`)
		b := export.TableSpec{Name: "b"}
		w.refusesSpecs(`"Password_Hash"`, without("a", "*.password_hash"), b)
		w.refusesSpecs(`"password_hash"`, without("a", `"Password_Hash"`), b)
		w.refusesSpecs(w.schema+`."A"`, without("a", "a.password_hash"), export.TableSpec{Name: `"A"`})
		w.refusesSpecs(`"Password_Hash" of q`, without("a", "password*"), export.TableSpec{Name: "q", Query: "TABLE b"})
		w.writes("a[id] [1] b[id] [1]", without("a", "password_hash", `"Password_Hash"`), b)
		w.writes("a[id] [1] b[id Password_Hash] [1,2]", without("a", "a.password_hash"), b)

		schema := export.TableSpec{Schema: w.schema, Columns: []string{"id"}, Exclude: []string{"a"}}
		w.refusesSpecs(w.schema+`."A"`, schema)
		w.writes(`"A"[id password_hash] [1,2] b[id] [1]`, schema, export.TableSpec{Name: `"A"`})
		schema.Exclude = []string{"a*"}
		w.says("Notice", w.tables(export.Options{}, schema).Stats.Notice, `."A" is exported`)
	})
}

// To the server, a table's name in a select list is its whole row.
func TestTablesNameIsNoColumn(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run("CREATE TABLE users AS SELECT 1 AS id, 2 AS secret")
		w.refusesSpecs(`column "users"`, export.TableSpec{Name: "users", Columns: []string{"users"}, ExcludeColumns: []string{"secret"}})
		w.writes(`users[ctid id] ["(0,1)",1]`, export.TableSpec{Name: "users", Columns: []string{"ctid", "id"}})
	})
}

func TestNoPartOfASpecIsIgnored(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run(`CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
			CREATE TABLE p2 PARTITION OF p DEFAULT; INSERT INTO p VALUES (1), (2); CREATE INDEX only_an_index ON p2 (id)`)
		whole, part := export.TableSpec{Name: "p"}, export.TableSpec{Name: "p", Exclude: []string{"p1"}}
		query := export.TableSpec{Name: w.schema + ".p", Query: "TABLE p"}
		w.refusesSpecs(".p1", whole, part)
		w.refusesSpecs(".p1", part, whole)
		w.refusesSpecs(".p1", export.TableSpec{Schema: w.schema, Exclude: []string{"p1"}}, query)
		w.refusesSpecs(".p1", export.TableSpec{Name: query.Name, Query: query.Query, Exclude: []string{"p1"}})
		w.refusesSpecs("would not apply", export.TableSpec{Name: "p", Where: "id = 1"}, query)
		w.refusesSpecs("would not apply", query, export.TableSpec{Name: "p", Columns: []string{"id"}})
		w.refusesSpecs("only_an_index", export.TableSpec{Name: "p", Exclude: []string{"only_an_index"}})

		w.writes("p[id] [2]", part, export.TableSpec{Name: "p", Exclude: []string{"p[1]"}})
		query.Exclude = []string{"p*"} // which the command gives to all its specs
		w.writes("p[id] [1 2]", export.TableSpec{Schema: w.schema, Exclude: query.Exclude}, query)
	})
}

func TestOnlyTheSpecsFaultsAreErrOptions(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t AS SELECT 0 AS n; CREATE SEQUENCE s")
		for cause, spec := range map[string]export.TableSpec{
			"absent":     {Name: "absent"},
			"named s ":   {Name: "s"},
			"a.b.c.d":    {Name: "a.b.c.d"},
			"far.b.c":    {Name: "far.b.c"},
			"nowhere":    {Schema: "nowhere"},
			`["a("]`:     {Schema: "a("},
			`["b("]`:     without("t", "b("),
			`column "m"`: {Name: "t", Columns: []string{"m"}},
			"no_such":    {Name: "t", Settings: map[string]string{"no_such": "1"}},
			"Atlantis":   {Name: "t", Settings: map[string]string{"TimeZone": "Atlantis"}},
		} {
			w.refusesSpecs(cause, spec)
		}
		for _, spec := range (specs{{Name: "t", Where: "1 / n > 0"}, {Name: "t", Settings: map[string]string{"role": w.newRole("")}}}) {
			_, _, err := w.try(spec, nil)
			pgtest.Equal(w.T, fmt.Sprint(err, " is another error than ErrOptions"), err != nil && !errors.Is(err, export.ErrOptions), true)
		}
	})
}
