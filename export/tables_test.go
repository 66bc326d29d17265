//go:build unix

package export_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/load"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// zstdWindow returns the window of a file's first frame. The encoder that uses two cores has the wider one.
func zstdWindow(t *testing.T, name string) uint64 {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	var header zstd.Header
	check(t, header.Decode(data))
	return header.WindowSize
}

func TestOnlyALargeTableThatIsReadAloneTakesTwoCores(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		oracle.Run(accounts + "CREATE TABLE large WITH (fillfactor = 10) AS TABLE accounts")
		want := sorted(oracle.CSV("TABLE accounts"))
		for _, jobs := range []int{1, 2} {
			dir := t.TempDir()
			files := export.Files{Pattern: dir + "/{table}.csv.zst", Manifest: dir + "/m.json"}
			m, err := export.Tables(ctx, files, db, export.Options{}, export.TableSpec{Name: "accounts", Jobs: jobs}, export.TableSpec{Name: "large"})
			check(t, err)
			_, _, err = load.Verify(ctx, files.Manifest)
			check(t, err)

			small := filepath.Join(dir, m.Tables[0].Files[0].Path)
			large := filepath.Join(dir, m.Tables[1].Files[0].Path)
			pgtest.Same(t, small, sorted(readFile(t, small)), want)
			pgtest.Same(t, large, sorted(readFile(t, large)), want)
			pgtest.Equal(t, large+" took two cores", zstdWindow(t, large) > zstdWindow(t, small), jobs == 1)
		}
	})
}
