//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// releasedRows are those of the feed that a released command wrote, by the query that shows them.
var releasedRows = map[string]string{
	"TABLE shop.customers ORDER BY id":                             "1,Ada,A,3\n2,\"Bo, \"\"B\"\"\",B,\n3,Émile,É,1\n",
	"TABLE shop.old_orders":                                        "1,2025-06-01 12:00:00+00,1,1.50,\"{\"\"a b\"\",NULL}\"\n",
	"TABLE shop.new_orders":                                        "2,2026-02-01 08:30:00+00,2,,{}\n",
	"TABLE ONLY shop.notes ORDER BY 1":                             "\"\"\n\n",
	"TABLE shop.old_notes":                                         "\"two\nlines\"\n",
	"TABLE shop.cards":                                             "1,hidden\n",
	"SELECT sequencename, last_value FROM pg_sequences ORDER BY 1": "customers_id_seq,10\norders_id_seq,2\n",
}

func TestAReleasedFeedStillLoads(t *testing.T) {
	s := newShell(t)
	folder, err := filepath.Abs("../../export/testdata/feed-v1")
	pgtest.Check(t, err)
	manifest := filepath.Join(folder, "manifest.json")
	schema, err := os.ReadFile(filepath.Join(folder, "schema.sql"))
	pgtest.Check(t, err)
	dsn := newDatabase(t, "UTF8")
	target := pgtest.NewOracle(t, pgtest.With(dsn, "timezone=UTC"))
	target.Run(string(schema))
	load := func(flags ...string) {
		t.Helper()
		s.expect(0, "loaded", append([]string{"load", "-d", dsn, manifest}, flags...)...)
		for query, want := range releasedRows {
			pgtest.Equal(t, query, target.CSV(query), want)
		}
	}

	s.expect(0, "verified 6 files", "verify", manifest)
	load()

	// Only shop.cards is masked. The manifest does not name its source, so that table alone needs the flag.
	target.Run("UPDATE shop.orders SET total = 0; INSERT INTO shop.old_notes VALUES ('new')")
	load("--truncate", "-t", "orders", "-t", "notes", "-t", "old_notes")
	target.Run("UPDATE shop.customers SET name = 'changed'")
	load("--merge", "-t", "customers")
	target.Run("UPDATE shop.cards SET number = '1234'; INSERT INTO shop.customers (name) VALUES ('new')")
	s.expect(exitFailed, "would overwrite shop.cards with", "load", "-d", dsn, "--truncate", manifest)
	load("--truncate", "--target-is-copy")
}
