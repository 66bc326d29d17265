//go:build unix

package export_test

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestATxIsCommittedBetweenTheDiskAndTheName(t *testing.T) {
	const drain = "DELETE FROM queue RETURNING n"
	exports := map[string]func(files export.Files, tx *sql.Tx, opts export.Options, query string) error{
		"Write": func(files export.Files, tx *sql.Tx, opts export.Options, query string) error {
			_, err := files.Write(ctx, func(w io.Writer) (export.Stats, error) { return export.Query(ctx, w, tx, opts, query) })
			return err
		},
		"QueryFiles": func(files export.Files, tx *sql.Tx, opts export.Options, query string) error {
			_, err := export.QueryFiles(ctx, files, tx, opts, query)
			return err
		},
	}
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(`CREATE TABLE queue (n int);
			CREATE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			CREATE CONSTRAINT TRIGGER t AFTER DELETE ON queue INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION at_commit()`)
		for function, run := range exports {
			for _, c := range []struct {
				name, query, atCommit string
				limit                 int64
				table, file, kept     string
			}{
				{"success", drain, "NULL", 0, "", "7\n", ""},
				{"a failed query", drain + " / 0", "NULL", 0, "7\n", "old", ""},
				{"a row past the limit", "WITH d AS (" + drain + ") TABLE d UNION ALL VALUES (8)", "NULL", 1, "7\n", "old", ""},
				{"a refused commit", drain, "RAISE serialization_failure", 0, "7\n", "old", ""},
				{"a lost connection", drain, "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)", 0, "7\n", "old", "7\n"},
			} {
				what := function + ", " + c.name
				oracle.Run(`TRUNCATE queue; INSERT INTO queue VALUES (7);
					CREATE OR REPLACE FUNCTION at_commit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN ` + c.atCommit + `; RETURN NULL; END'`)
				name := filepath.Join(t.TempDir(), "a.csv")
				check(t, os.WriteFile(name, []byte("old"), 0o600))
				tx, err := db.BeginTx(ctx, nil)
				check(t, err)
				err = run(export.Files{Pattern: name, Commit: tx}, tx, export.Options{Limit: c.limit}, c.query)
				_ = tx.Rollback() // it has ended, unless the query failed

				pgtest.Equal(t, what+": fails", err != nil, c.name != "success")
				pgtest.Equal(t, what+": the table", oracle.CSV("TABLE queue"), c.table)
				pgtest.Equal(t, what+": the file", readFile(t, name), c.file)
				keptNames, err := filepath.Glob(name + ".*.kept")
				check(t, err)
				kept := ""
				for _, name := range keptNames {
					kept += readFile(t, name)
				}
				pgtest.Equal(t, what+": the kept rows", kept, c.kept)
			}
		}
	})
}

// lastSteps is a Finish and a Commit. It notes which of them are called, and whether any file is kept at that time.
type lastSteps struct {
	dir       string
	finishErr error
	calls     string
}

func (s *lastSteps) note(step string) {
	kept, _ := filepath.Glob(s.dir + "/*.kept") // the pattern is valid
	s.calls += fmt.Sprintf("%s with %d kept; ", step, len(kept))
}

func (s *lastSteps) Finish() error {
	s.note("Finish")
	return s.finishErr
}

func (s *lastSteps) Commit() error {
	s.note("Commit")
	return nil
}

func TestFinishComesBeforeAnyFileIsKept(t *testing.T) {
	t.Parallel()
	db := databaseWithT(t)
	for function, run := range map[string]func(export.Files) (any, error){
		"Write":      func(f export.Files) (any, error) { return f.Write(ctx, writingT(db, export.Options{})) },
		"QueryFiles": func(f export.Files) (any, error) { return export.QueryFiles(ctx, f, db, export.Options{}, "TABLE t") },
		"Tables": func(f export.Files) (any, error) {
			return export.Tables(ctx, f, db, export.Options{}, export.TableSpec{Name: "t"})
		},
	} {
		steps := &lastSteps{dir: t.TempDir(), finishErr: io.ErrUnexpectedEOF}
		files := export.Files{Pattern: steps.dir + "/a.csv", Finish: steps, Commit: steps}
		_, err := run(files)
		pgtest.Wraps(t, function, err, io.ErrUnexpectedEOF)
		pgtest.Equal(t, function+": after a failure", steps.calls+listDir(t, steps.dir), "Finish with 0 kept; ")

		*steps = lastSteps{dir: steps.dir}
		_, err = run(files)
		check(t, err)
		pgtest.Equal(t, function, steps.calls+listDir(t, steps.dir), "Finish with 0 kept; Commit with 1 kept; a.csv")
	}
}
