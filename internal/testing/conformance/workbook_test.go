// This test reads workbooks with ExcelJS and read-excel-file, which node must find through NODE_PATH, and with Apache POI.
// PGTEXT_POI_CLASSPATH lists POI's jars, if they are not where Debian puts them.
//go:build readers

package conformance

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/internal/testing/xlsxtest"
)

const debianPOI = "/usr/share/java/poi-ooxml.jar:/usr/share/java/xmlbeans.jar:/usr/share/java/commons-compress.jar:" +
	"/usr/share/java/commons-collections4.jar:/usr/share/java/commons-math3.jar"

type workbookReading struct {
	Rows        [][]string
	Shown       []string // only POI formats cells
	Description *string  // read-excel-file cannot tell it
}

func TestWorkbookReaders(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "TimeZone=America/New_York")
	o := pgtest.NewOracle(t, dsn)
	o.Run(sampleTypes)
	check(t, loadValues(o, 500))
	queries := []string{
		`SELECT timestamptz '2026-01-31 19:05:06Z', timestamptz '2024-11-03 05:30Z', timestamptz '2024-11-03 06:30Z', NULL, 19.50,
			date '2026-01-31', timestamp '2026-01-31 14:05:06.05', time '14:05:06', true, '007'`,
		"SELECT 1",
		"SELECT " + strings.Join(samples, ", "),
		"TABLE vals",
		"SELECT repeat('x', 30000) FROM generate_series(1, 50)", // which would compress like a zip bomb
	}
	db := pgtest.Open(t, "pgtext-pgx", dsn)
	var paths []string
	for i, query := range queries {
		paths = append(paths, writeFile(t, "out.xlsx", db, export.Options{Format: xlsx.Format, Header: i > 0}, query))
	}

	readings := map[string][]workbookReading{}
	runReader(t, exec.CommandContext(ctx, "node", append([]string{"testdata/read_workbooks.js"}, paths...)...), &readings)
	classPath := cmp.Or(os.Getenv("PGTEXT_POI_CLASSPATH"), debianPOI)
	runReader(t, exec.CommandContext(ctx, "java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", classPath, "testdata/ReadWorkbooks.java"}, paths...)...), &readings)

	for _, reader := range []string{"ExcelJS", "read-excel-file", "POI"} {
		for i, query := range queries {
			hasServersValues(t, fmt.Sprintf("%s, %.20s", reader, query), readings[reader][i].Rows, paths[i], o, query, i > 0)
		}
		if got := readings[reader][0].Description; got != nil || reader != "read-excel-file" {
			pgtest.Equal(t, reader+": the description", *got, "Times are in the time zone America/New_York.")
		}
	}
	pgtest.Equal(t, "the cells as POI shows them", strings.Join(readings["POI"][0].Shown, "|"),
		"2026-01-31 14:05:06|2024-11-03 01:30:00|text 2024-11-03 01:30:00-05|19.50|2026-01-31|2026-01-31 14:05:06.050|14:05:06|bool true|text 007")
}

// hasServersValues checks that a reader has found the server's value in each cell, and the kind of cell that was written.
func hasServersValues(t *testing.T, what string, got [][]string, path string, o pgtest.Oracle, query string, header bool) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	written := xlsxtest.Read(t, data)[0].Rows
	answer := o.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	check(t, answer.Err)
	want := answer.Rows
	if header {
		var names [][]byte
		for _, f := range answer.FieldDescriptions {
			names = append(names, []byte(f.Name))
		}
		want = append([][][]byte{names}, want...)
	}
	if len(got) != len(want) {
		t.Fatalf("%s: got %d rows, want %d", what, len(got), len(want))
	}
	for row, texts := range want {
		for i, text := range texts {
			cell := "empty"
			if i < len(got[row]) {
				cell = got[row][i]
			}
			kind, _, _ := strings.Cut(written[row].Cells[i].String(), " ")
			if cell == "empty" && text != nil && len(text) == 0 && !strings.HasPrefix(what, "POI") {
				continue // the JavaScript readers take the empty string for an empty cell
			}
			if !strings.HasPrefix(cell, kind) || !standsFor(cell, text) {
				t.Errorf("%s, row %d, column %d: got %.80q, want a %s cell for %.80q", what, row+1, i+1, cell, kind, text)
				return
			}
		}
	}
}

// standsFor reports whether a cell, as the readers print it, has the value of the server's text.
func standsFor(cell string, serverText []byte) bool {
	kind, value, _ := strings.Cut(cell, " ")
	text := string(serverText)
	switch kind {
	case "empty":
		return serverText == nil
	case "bool":
		return value[:1] == text
	case "number":
		got, gotErr := strconv.ParseFloat(value, 64)
		want, wantErr := strconv.ParseFloat(strings.NewReplacer("$", "", ",", "").Replace(text), 64)
		return gotErr == nil && wantErr == nil && (got == want || got == 0 && math.Abs(want) < 2.2251e-308)
	case "time":
		got, err := strconv.ParseInt(value, 10, 64)
		want, ok := clockOf(text)
		return err == nil && ok && max(got-want, want-got) <= 1
	}
	return serverText != nil && value == text
}

// clockOf returns the clock time of a date or a timestamp in milliseconds since 1970. A time of day is on a workbook's day 0.
func clockOf(text string) (millis int64, ok bool) {
	if len(text) > 2 && text[2] == ':' {
		text = "1899-12-30 " + text
	}
	if offset := strings.LastIndexAny(text, "+-"); offset > len(time.DateOnly) {
		text = text[:offset]
	}
	layout := time.DateTime
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	clock, err := time.Parse(layout, text)
	return clock.UnixMilli(), err == nil
}
