package pgxtext_test

import (
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestScanOverConnector2InEachExecMode(t *testing.T) {
	dsn := pgtest.With(pgtest.ServerDSN(), "options=-c TimeZone=America/New_York")
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		connector := stdlib.GetConnector2(pgtest.With(dsn, "default_query_exec_mode="+mode), stdlib.Options2{})
		db := pgtest.Keep(t, sql.OpenDB(pgtext.WrapConnector(connector)))
		var tag pgtext.Tag
		var at, blob string
		row := db.QueryRowContext(pgtext.CaptureTag(t.Context(), &tag), "SELECT to_timestamp($1::int), 'a'::bytea", 5)
		pgtest.Check(t, row.Scan(&at, &blob))
		pgtest.Equal(t, mode, at+" "+blob+" "+tag.String(), "1969-12-31 19:00:05-05 a SELECT 1")
	}
}
