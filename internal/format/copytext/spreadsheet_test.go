package copytext_test

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestSpreadsheet(t *testing.T) {
	eachDriver(t, func(t *testing.T, db *sql.DB, _ pgtest.Oracle) {
		for value, want := range map[string]string{
			`'=1+1'`: `'=1+1`, `'+1'`: `'+1`, `'-5'`: `'-5`, `'@SUM(A1)'`: `'@SUM(A1)`, `'  =1'`: `'  =1`, `'＝1'`: `'＝1`,
			`E'\t=1'`: "\"'\t=1\"", `E'\r1'`: "\"'\r1\"", `'a,=1'`: `"a,=1"`, `'="x"'`: `"'=""x"""`, `'a=1'`: `a=1`, `'1.5'`: `1.5`,
			`-5`: `-5`, `-1.50`: `-1,50`, `-1.5e-7::float8`: `-1,5e-07`, `'-Infinity'::float8`: `'-Infinity`, `'-1 day'::interval`: `'-1 days`,
			`'04:05:06.5'::time`: `04:05:06.5`, `NULL`: ``, `''`: `""`,
		} {
			got, err := query(db, export.Options{Format: export.Spreadsheet, Header: true, DecimalComma: true}, "SELECT "+value+` AS "=h", 1 AS n`)
			check(t, err)
			pgtest.Equal(t, value, got, "\ufeff'=h;n\r\n"+want+";1\r\n")
		}
		got, err := query(db, export.Options{Format: export.Spreadsheet, DecimalComma: true, Delimiter: ','}, "SELECT -1.5, 2")
		check(t, err)
		pgtest.Equal(t, "commas for both", got, "\ufeff\"-1,5\",2\r\n")
		_, err = query(db, export.Options{Format: export.Spreadsheet, Null: new("=NA()")}, "SELECT NULL")
		pgtest.Equal(t, "a NULL marker that is a formula is refused", errors.Is(err, export.ErrOptions), true)
	})
}
