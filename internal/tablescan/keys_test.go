package tablescan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestManifestHasKeysInTheOrderForLoading(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run(`CREATE TABLE writer (name text, id int PRIMARY KEY, mentor int REFERENCES writer) PARTITION BY HASH (id);
			CREATE TABLE writers PARTITION OF writer FOR VALUES WITH (MODULUS 1, REMAINDER 0);
			CREATE TABLE book (id int, volume int, writer int NOT NULL REFERENCES writer, PRIMARY KEY (volume, id));
			CREATE TABLE egg (id int PRIMARY KEY, hen int); CREATE TABLE hen (id int PRIMARY KEY, egg int REFERENCES egg, owner int REFERENCES writer);
			ALTER TABLE egg ADD FOREIGN KEY (hen) REFERENCES hen; CREATE TABLE dish (egg int REFERENCES egg)`)
		describe := func(specs ...export.TableSpec) (text string) {
			for _, table := range w.tables(export.Options{}, specs...).Tables {
				var nullable []string
				for _, c := range table.Columns {
					if c.Nullable != nil && *c.Nullable {
						nullable = append(nullable, c.Name)
					}
				}
				text += fmt.Sprintln(table.Name, table.PrimaryKey, nullable, table.References)
			}
			return strings.ReplaceAll(text, w.schema+".", "")
		}
		pgtest.Same(w.T, "the schema", describe(export.TableSpec{Schema: w.schema}), `writer [id] [name mentor] [writer]
book [volume id] [] [writer]
hen [id] [egg owner] [egg writer]
egg [id] [hen] [hen]
dish [] [egg] [egg]
`)
		pgtest.Same(w.T, "a query and a partition",
			describe(export.TableSpec{Name: w.schema + ".book", Query: "SELECT id, writer FROM book"}, export.TableSpec{Name: "writers"}),
			"writers [id] [name mentor] [writer]\nbook [] [] [writer]\n")
	})
}

func TestManifestHasTheSequencesThatTheRoleMayRead(t *testing.T) {
	eachDriver(t, func(w *world) {
		role := w.newRole("")
		w.Run(`CREATE SEQUENCE "Shared's" START 7; CREATE SEQUENCE tickets; CREATE SEQUENCE unrelated; CREATE DOMAIN ticket AS int DEFAULT nextval('tickets');
			CREATE TABLE t (a serial, b int GENERATED ALWAYS AS IDENTITY, c int DEFAULT nextval('"Shared''s"'), d ticket);
			INSERT INTO t (c) VALUES (0), (0); GRANT SELECT ON t, t_b_seq TO ` + role + "; GRANT USAGE ON t_a_seq TO " + role)
		sequences := func(settings map[string]string) string {
			f := w.tables(export.Options{}, export.TableSpec{Name: "t", Settings: settings})
			return strings.ReplaceAll(fmt.Sprint(f.Sequences), w.schema+".", "")
		}
		pgtest.Equal(w.T, "the owner's", sequences(nil), `[{"Shared's" 7 false} {t_a_seq 2 true} {t_b_seq 2 true} {tickets 2 true}]`)
		pgtest.Equal(w.T, "a reader's", sequences(map[string]string{"role": role}), "[{t_a_seq 2 true} {t_b_seq 2 true}]")
	})
}

func TestManifestHasEverySequenceOfASchema(t *testing.T) {
	eachDriver(t, func(w *world) {
		role, bare := w.newRole(""), w.newSchema()
		w.Run(`CREATE SEQUENCE alone START 5; CREATE SEQUENCE hidden; CREATE SEQUENCE tmp_1; CREATE SEQUENCE ` + bare + `.s;
			CREATE FUNCTION next() RETURNS int8 LANGUAGE plpgsql AS $$BEGIN RETURN nextval('hidden'); END$$;
			CREATE TABLE t (n int8 DEFAULT next(), id int GENERATED ALWAYS AS IDENTITY); INSERT INTO t DEFAULT VALUES;
			CREATE TABLE tmp_2 (id int GENERATED ALWAYS AS IDENTITY (SEQUENCE NAME of_excluded)); GRANT SELECT ON t, t_id_seq TO ` + role)
		spec := export.TableSpec{Schema: w.schema, Exclude: []string{"tmp_*"}}
		f := w.tables(export.Options{}, spec, export.TableSpec{Schema: bare})
		got := map[string]string{}
		for _, s := range f.Sequences {
			got[strings.NewReplacer(w.schema+".", "", bare, "bare").Replace(s.Name)] = fmt.Sprint(s.LastValue, s.IsCalled)
		}
		pgtest.Equal(w.T, "the sequences", fmt.Sprint(got), "map[alone:5 false bare.s:1 false hidden:1 true t_id_seq:1 true]")
		pgtest.Equal(w.T, "Notice", f.Stats.Notice, "")

		spec.Settings = map[string]string{"role": role}
		w.says("Notice", w.tables(export.Options{}, spec).Stats.Notice, fmt.Sprintf("may not read: %[1]s.alone, %[1]s.hidden", w.schema))
	})
}

func TestManifestNamesItsDatabase(t *testing.T) {
	eachDriver(t, func(w *world) {
		w.Run("CREATE TABLE t ()")
		d := w.tables(export.Options{}, export.TableSpec{Name: "t"}).Database
		want := w.value("SELECT datname, oid, system_identifier FROM pg_database, pg_control_system() WHERE datname = current_database()")
		pgtest.Equal(w.T, "the database", fmt.Sprint(d.Name, ",", d.OID, ",", d.SystemIdentifier), want)
	})
}

func TestManifestSaysWhatATableHasAndLacks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Run(family + `CREATE TABLE grandchild () INHERITS (child); CREATE TABLE g (a int, b int, c int GENERATED ALWAYS AS (a) STORED);
			CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p DEFAULT`)
		for _, c := range []struct {
			specs specs
			want  string // of the first table: whether it is masked, its children and its omitted partitions
		}{
			{specs{{Schema: w.schema}}, "false [] []"},
			{specs{{Name: "parent"}}, "false [child grandchild] []"},
			{specs{{Name: "parent", Exclude: []string{"grandchild"}}}, "false [child] []"},
			{specs{{Name: w.schema + ".parent", Query: "SELECT 1 AS id"}}, "true [child grandchild] []"},
			{specs{{Name: "totals", Query: "SELECT 1"}}, "false [] []"},
			{specs{{Name: "g", Columns: []string{"b", "a"}}}, "false [] []"},
			{specs{{Name: "g", Columns: []string{"a"}}}, "true [] []"},
			{specs{{Name: "g", ExcludeColumns: []string{"b"}}}, "true [] []"},
			{specs{{Name: "p", Exclude: []string{"p1"}}}, "false [] [p1]"},
			{specs{{Name: "p"}, {Name: w.schema + ".p2", Query: "TABLE p2"}}, "false [] [p2]"},
		} {
			table := w.tables(export.Options{}, c.specs...).Tables[0]
			got := fmt.Sprint(table.Masked, table.Children, table.OmittedPartitions)
			pgtest.Equal(t, fmt.Sprint(c.specs), strings.ReplaceAll(got, w.schema+".", ""), c.want)
		}
	})
}
