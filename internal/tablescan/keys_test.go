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
