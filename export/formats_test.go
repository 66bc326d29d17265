package export_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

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
	pgtest.Wraps(t, "format 7", err, export.ErrOptions)
	_, err = export.ParseFormat("")
	pgtest.Wraps(t, "no name", err, export.ErrOptions)
	pgtest.Fails(t, err, "want one of csv, text,")
}

func TestCRLFAndAsTextAreRefusedWhereTheyMeanNothing(t *testing.T) {
	t.Parallel()
	for _, f := range []export.Format{export.Text, export.JSON, export.JSONLines, export.Aligned} {
		pgtest.Wraps(t, "CRLF for "+f.String(), export.Options{Format: f, CRLF: true}.Validate(), export.ErrOptions)
	}
	pgtest.Wraps(t, "AsText for CSV", export.Options{AsText: []string{"a"}}.Validate(), export.ErrOptions)
}

func ExampleParseFormat() {
	format, err := export.ParseFormat("jsonl")
	fmt.Println(format, format == export.JSONLines, err)
	// Output: jsonl true <nil>
}
