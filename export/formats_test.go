package export_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestAFormatsTextIsItsName(t *testing.T) {
	t.Parallel()
	formats := []export.Format{export.CSV, export.Text, export.Spreadsheet, export.JSON, export.JSONLines, export.Aligned}
	stored, err := json.Marshal(formats)
	pgtest.Check(t, err)
	pgtest.Equal(t, "as JSON", string(stored), `["csv","text","spreadsheet","json","jsonl","aligned"]`)
	var read []export.Format
	pgtest.Check(t, json.Unmarshal([]byte(strings.ToUpper(string(stored))), &read))
	pgtest.Equal(t, "read back", fmt.Sprint(read), "[csv text spreadsheet json jsonl aligned]")

	pgtest.Equal(t, "no format", export.Format(7).String(), "Format(7)")
	_, err = export.Format(7).MarshalText()
	pgtest.Fails(t, err, "unknown format 7")
	_, err = export.ParseFormat("")
	pgtest.Fails(t, err, `unknown format "": want one of csv, text,`)
	_, err = export.ParseFormat("parquet")
	pgtest.Fails(t, err, "import github.com/pgtext/pgtext/export/parquet")
}

func TestCRLFEndsRowsAndLoadsBack(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	db := pgtest.Open(t, "pgtext-pgx", dsn)
	pgtest.Exec(t, db, `CREATE TABLE t AS SELECT * FROM (VALUES (1, E'a\nb'), (2, E'c\r\n'), (3, NULL), (4, repeat('x', 300000))) v (n, note);
		CREATE TABLE loaded (LIKE t)`)
	var out strings.Builder
	_, err := export.Query(t.Context(), &out, db, export.Options{CRLF: true, Header: true}, "TABLE t")
	pgtest.Check(t, err)
	pgtest.Same(t, "CSV", out.String(), "n,note\r\n1,\"a\nb\"\r\n2,\"c\r\n\"\r\n3,\r\n4,"+strings.Repeat("x", 300000)+"\r\n")

	conn, err := pgx.Connect(t.Context(), dsn)
	pgtest.Check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.PgConn().CopyFrom(t.Context(), strings.NewReader(out.String()), "COPY loaded FROM STDIN (FORMAT csv, HEADER)")
	pgtest.Check(t, err)
	pgtest.Equal(t, "rows that came back", pgtest.Value[int](t, db, "SELECT count(*) FROM (TABLE t INTERSECT TABLE loaded) same"), 4)
}

func TestCRLFAndAsTextAreRefusedWhereTheyMeanNothing(t *testing.T) {
	t.Parallel()
	for _, f := range []export.Format{export.Text, export.JSON, export.JSONLines, export.Aligned} {
		pgtest.Fails(t, export.Options{Format: f, CRLF: true}.Validate(), "CR LF line ends are not for the "+f.String())
	}
	pgtest.Fails(t, export.Options{AsText: []string{"a"}}.Validate(), "not for the csv format, only for xlsx, parquet")
}

func ExampleParseFormat() {
	format, err := export.ParseFormat("jsonl")
	fmt.Println(format, format == export.JSONLines, err)
	// Output: jsonl true <nil>
}
