//go:build unix

package export_test

import (
	"database/sql"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// toEachKindOfFile exports the table t to a name with each function that takes one, and returns their errors.
func toEachKindOfFile(db *sql.DB, name string, opts export.Options) map[string]error {
	errs := toPattern(db, name, opts)
	_, errs["WriteFile"] = export.WriteFile(ctx, name, writingT(db, opts))
	_, errs["TableFiles"] = export.TableFiles(ctx, []string{name}, db, opts, export.TableSpec{Name: "t"})
	return errs
}

// toPattern does so with each function that takes a pattern.
func toPattern(db *sql.DB, pattern string, opts export.Options) map[string]error {
	files := export.Files{Pattern: pattern}
	errs := map[string]error{"Validate": files.Validate(opts)}
	_, errs["Files.Write"] = files.Write(ctx, writingT(db, opts))
	_, errs["QueryFiles"] = export.QueryFiles(ctx, files, db, opts, "TABLE t")
	_, errs["Tables"] = export.Tables(ctx, files, db, opts, export.TableSpec{Name: "t"})
	return errs
}

func writingT(db *sql.DB, opts export.Options) func(io.Writer) (export.Stats, error) {
	return func(w io.Writer) (export.Stats, error) { return export.Query(ctx, w, db, opts, "TABLE t") }
}

func databaseWithT(t *testing.T) *sql.DB {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	pgtest.Exec(t, db, "CREATE TABLE t AS SELECT 1 AS n")
	return db
}

func TestANameThatPromisesSomethingElseIsRefused(t *testing.T) {
	t.Parallel()
	db := databaseWithT(t)
	for base, byAnyFileName := range map[string]bool{
		"a.xlsx": true, "a.PARQUET": true, "a.json": true, "a.jsonl.gz": true, "a.csv.xz": false, "a.zip": false, "a.csv.gz.zst": false,
	} {
		for _, anyName := range []bool{false, true} {
			dir := t.TempDir()
			opts := export.Options{AnyFileName: anyName}
			errs := toEachKindOfFile(db, dir+"/"+base, opts)
			w := httptest.NewRecorder()
			_, errs["Download"] = export.Download(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), base, db, opts, "TABLE t")
			if anyName && byAnyFileName {
				for _, err := range errs {
					check(t, err)
				}
				pgtest.Equal(t, base, readFile(t, dir+"/"+base), "1\n")
				continue
			}
			for function, err := range errs {
				pgtest.Wraps(t, function+" to "+base, err, export.ErrOptions)
			}
			pgtest.Equal(t, base+": files, headers and bytes", len(listDir(t, dir))+len(w.Header())+w.Body.Len(), 0)
		}
	}
}

func TestAURLOrAnUnknownMarkIsRefused(t *testing.T) {
	db := databaseWithT(t)
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"s3://bucket/a.csv", "s3:/bucket/a.csv", "sftp://u:secret@files/a.csv", "file:///a.csv",
		"a-{date}.csv", "{date:%Y}/a.csv", "a-{TABLE}.csv", "a-{{ ds }}.csv", "a-${DAY}.csv", "a-{}.csv",
	} {
		try := toEachKindOfFile
		if strings.Contains(name, "{") {
			try = toPattern
		}
		errs := try(db, name, export.Options{AnyFileName: true})
		_, errs["Manifest"] = export.QueryFiles(ctx, export.Files{Pattern: "a.csv", Manifest: name}, db, export.Options{}, "TABLE t")
		for function, err := range errs {
			pgtest.Wraps(t, function+" to "+name, err, export.ErrOptions)
			pgtest.Equal(t, function+" shows the password", err != nil && strings.Contains(err.Error(), "secret"), false)
		}
	}

	// Nothing fills in the marks of a feed in the name of one file.
	errs := map[string]error{}
	_, errs["Files.Write with {table}"] = export.Files{Pattern: "{table}.csv"}.Write(ctx, writing("", nil))
	_, errs["TableFiles with {table}"] = export.TableFiles(ctx, []string{"{table}-{part}.csv"}, db, export.Options{}, export.TableSpec{Name: "t"})
	for function, err := range errs {
		pgtest.Wraps(t, function, err, export.ErrOptions)
	}
	pgtest.Equal(t, "what was made", listDir(t, "."), "")

	for _, folder := range []string{"{a folder}", "./s3:"} {
		check(t, os.Mkdir(folder, 0o777))
		for _, err := range toEachKindOfFile(db, folder+"/a.csv", export.Options{}) {
			check(t, err)
		}
		pgtest.Equal(t, folder, readFile(t, folder+"/a.csv"), "1\n")
	}
}

func TestFilesWriteIgnoresNoField(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	name := dir + "/a.csv"
	for _, files := range []export.Files{{Pattern: name, MaxRows: 1}, {Pattern: name, MaxBytes: 1}, {Pattern: name, Manifest: dir + "/m.json"}} {
		_, err := files.Write(ctx, writing("new", nil))
		pgtest.Wraps(t, "a field for feeds", err, export.ErrOptions)
	}

	_, err := export.QueryFiles(ctx, export.Files{Pattern: name, Manifest: dir + "/m.json"}, databaseWithT(t), export.Options{}, "TABLE t")
	check(t, err)
	_, err = export.Files{Pattern: name}.Write(ctx, writing("new", nil))
	pgtest.Fails(t, err, "m.json lists a.csv")
	pgtest.Equal(t, "the listed file", readFile(t, name), "1\n")
}

func TestTableFilesGivesEachJobAPart(t *testing.T) {
	t.Parallel()
	db := databaseWithT(t)
	dir := t.TempDir()
	run := func(jobs int) error {
		_, err := export.TableFiles(ctx, []string{dir + "/t-{part}.csv"}, db, export.Options{}, export.TableSpec{Name: "t", Jobs: jobs})
		return err
	}
	check(t, run(0))
	pgtest.Equal(t, "by default", listDir(t, dir), "t-0001.csv")
	check(t, run(3))
	pgtest.Equal(t, "with three jobs", listDir(t, dir), "t-0001.csv t-0002.csv t-0003.csv")
	pgtest.Fails(t, run(2), "t-0003.csv")
}

// A program may name a file after a customer's title for it, or after a GUID.
func TestBracesAreTextInANameThatIsNoPattern(t *testing.T) {
	t.Parallel()
	db := databaseWithT(t)
	for _, base := range []string{"Q3 {draft}.csv", "{6F9619FF-8B86-D011-B42D-00C04FC964FF}.csv", "{table}.csv"} {
		name := t.TempDir() + "/" + base
		_, err := export.WriteFile(ctx, name, writing("new", nil))
		check(t, err)
		pgtest.Equal(t, "WriteFile to "+base, readFile(t, name), "new")
		_, err = export.TableFiles(ctx, []string{name}, db, export.Options{}, export.TableSpec{Name: "t"})
		check(t, err)
		pgtest.Equal(t, "TableFiles to "+base, readFile(t, name), "1\n")
	}
}
