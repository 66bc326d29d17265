package parquet_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	check   = pgtest.Check
	options = export.Options{Format: parquet.Format}
)

func exported(t *testing.T, db export.Queryer, query string, asText ...string) []byte {
	t.Helper()
	return exportedWith(t, db, export.Options{AsText: asText}, query)
}

func exportedWith(t *testing.T, db export.Queryer, opts export.Options, query string) []byte {
	t.Helper()
	var out bytes.Buffer
	opts.Format = parquet.Format
	_, err := export.Query(t.Context(), &out, db, opts, query)
	check(t, err)
	return out.Bytes()
}

func isRefusal(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, export.ErrOptions) {
		t.Errorf("got %v, want ErrOptions", err)
	}
}

func isValueError(t *testing.T, err error, want export.ValueError) {
	t.Helper()
	got, ok := errors.AsType[*export.ValueError](err)
	if !ok || got.Table != want.Table || got.Row != want.Row || got.Column != want.Column {
		t.Errorf("got %v, want a ValueError for %q, row %d, column %q", err, want.Table, want.Row, want.Column)
	}
}
