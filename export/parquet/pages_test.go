package parquet_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// statistics describes each chunk's statistics, and tells whether it has bounds for its pages.
func statistics(f *file) (all []string) {
	for _, group := range f.RowGroups {
		for i, chunk := range group.Columns {
			s := chunk.MetaData.Statistics
			text := fmt.Sprint(s.NullCount, " NULL")
			if s.MaxValue != nil {
				text += fmt.Sprintf(", %s to %s", f.columns[i].showValue(s.MinValue), f.columns[i].showValue(s.MaxValue))
			}
			if chunk.ColumnIndexOffset != 0 {
				text += ", index"
			}
			all = append(all, text)
		}
	}
	return all
}

func TestBoundsFollowTheOrderOfEachType(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for array, want := range map[string]string{
		"'{t,f}'::bool[]": "false to true", "'{1,-2,3}'::int2[]": "-2 to 3", "'{1,-2,3}'::int8[]": "-2 to 3",
		"'{1,4000000000,0}'::oid[]": "0 to 4000000000", "'{1,-2,256,-300}'::numeric(30)[]": "-300 to 256",
		"'{0,1}'::float8[]": "-0 to 1", "'{-1,-0}'::float8[]": "-1 to 0", "'{0}'::real[]": "-0 to 0",
		"'{Infinity}'::real[]": "+Inf to +Inf", `'{b,"",é,ab}'::text[]`: `"" to "é"`,
	} {
		got := statistics(open(t, exported(t, db, "SELECT "+array+" FROM generate_series(1, 1000)")))
		pgtest.Equal(t, array, got[0], "0 NULL, "+want+", index")
	}
}

func TestBoundsAreLeftOutWhereTheyWouldDoHarm(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	// The large values end the first row group, after 128 MB.
	f := open(t, exported(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), `
		SELECT n, CASE n WHEN 2 THEN 'NaN' ELSE n::float8 END AS f, CASE WHEN n > 1 THEN repeat('x', 1 << 20) END AS long, n::text AS short
		FROM generate_series(1, 129) n UNION ALL SELECT 200, 200, 'a', 'b'`))
	pgtest.Same(t, "statistics", strings.Join(statistics(f), "\n"), `0 NULL, 1 to 129, index
0 NULL
1 NULL
0 NULL, "1" to "99", index
0 NULL, 200 to 200, index
0 NULL, 200 to 200, index
0 NULL, "a" to "a", index
0 NULL, "b" to "b", index`)
	pgtest.Equal(t, "no page's header holds its values", len(f.data) < 1<<20, true)
}

func TestThePageIndexLeadsToEachPage(t *testing.T) {
	t.Parallel()
	f := open(t, exported(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), "SELECT generate_series(0, 199999) AS n, NULL::int AS nothing"))
	var offsets metadata.OffsetIndex
	var bounds, noBounds metadata.ColumnIndex
	chunks := f.RowGroups[0].Columns
	decode(t, f.data[chunks[0].OffsetIndexOffset:][:chunks[0].OffsetIndexLength], &offsets)
	decode(t, f.data[chunks[0].ColumnIndexOffset:][:chunks[0].ColumnIndexLength], &bounds)
	decode(t, f.data[chunks[1].ColumnIndexOffset:][:chunks[1].ColumnIndexLength], &noBounds)
	pgtest.Equal(t, "there are several pages", len(offsets.PageLocations) > 1, true)
	for i, page := range offsets.PageLocations {
		var header metadata.PageHeader
		body := decode(t, f.data[page.Offset:][:page.CompressedPageSize], &header)
		pgtest.Equal(t, "a page's size", len(body), int(header.CompressedPageSize))
		last := page.FirstRowIndex + int64(header.DataPageHeader.V.NumValues) - 1
		pgtest.Equal(t, "a page's bounds", fmt.Sprint(le.Uint32(bounds.MinValues[i]), le.Uint32(bounds.MaxValues[i])), fmt.Sprint(page.FirstRowIndex, last))
		pgtest.Equal(t, "which column's page has only NULLs", fmt.Sprint(bounds.NullPages[i], noBounds.NullPages[i]), "false true")
	}
}

func TestColumnsHaveADictionaryWhereItPays(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	const dictionary, both, plain = "[RLE_DICTIONARY]", "[RLE_DICTIONARY PLAIN]", "[PLAIN]"
	columns := []struct{ sql, want string }{
		{"random & 1023", dictionary},
		{"(random & 1023)::int8 * 4294967296", dictionary},
		{"(random & 15)::numeric(30)", dictionary},
		{"nullif(repeat(chr(97 + (random & 3)), random >> 2 & 15), 'a')", dictionary},
		{"ARRAY[random & 7, NULL, random >> 3 & 7]", dictionary},
		{"CASE WHEN n < 40000 THEN random & 7 ELSE n END || repeat('x', 50)", both},
		{"random", plain},
		{"(n / 4)::int8", plain},
		{"NULL::int", plain},
	}
	var list, texts []string
	for i, c := range columns {
		list = append(list, fmt.Sprintf("%s AS c%d", c.sql, i))
		texts = append(texts, fmt.Sprintf("coalesce(c%d::text, 'NULL')", i))
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM generate_series(1, 70000) n, hashint4(n) random"
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	f := open(t, exported(t, db, query))
	for i, c := range columns {
		var encodings []metadata.Encoding
		for _, stats := range f.RowGroups[0].Columns[i].MetaData.EncodingStats {
			if stats.PageType == metadata.DataPage {
				encodings = append(encodings, stats.Encoding)
			}
		}
		pgtest.Equal(t, c.sql, fmt.Sprint(encodings), c.want)
	}

	var got strings.Builder
	for _, row := range rowsOf(t, f) {
		fmt.Fprintln(&got, strings.Join(row, "|"))
	}
	want := pgtest.Value[string](t, db, `SELECT translate(string_agg(concat_ws('|', `+strings.Join(texts, ", ")+`) || E'\n', ''), '{,}', '[ ]') FROM (`+query+`) q`)
	pgtest.Same(t, "rows", strings.ReplaceAll(got.String(), `"`, ""), want)
}

func TestADictionaryOfFloatsHasBothZeros(t *testing.T) {
	t.Parallel()
	f := open(t, exported(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), `
		SELECT -n::float8 AS negative, n::real AS positive FROM (SELECT hashint4(i) & 15 AS n FROM generate_series(1, 10000) i) q`))
	for i, c := range f.columns {
		chunk := f.RowGroups[0].Columns[i].MetaData
		var header metadata.PageHeader
		compressed := decode(t, f.data[chunk.DictionaryPageOffset:chunk.DataPageOffset], &header)
		body, err := unzstd.DecodeAll(compressed, nil)
		check(t, err)
		pgtest.Equal(t, c.name, fmt.Sprint(header.DictionaryPageHeader.V.NumValues, c.readPlain(body)[:2]), "17 [0 -0]")
	}
	zeros := map[string]bool{}
	for _, row := range rowsOf(t, f) {
		if row[1] == "0" {
			zeros[row[0]] = true
		}
	}
	pgtest.Equal(t, "the zeros in the rows", fmt.Sprint(zeros), "map[-0:true]")
}

func TestEvenlySpacedTimestampsTakeHalfTheirSize(t *testing.T) {
	t.Parallel()
	data := exported(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)), "SELECT timestamp '2024-01-01' + generate_series(1, 100000) * interval '31 s'")
	if len(data) > 400_000 {
		t.Errorf("100,000 timestamps take %d bytes", len(data))
	}
}

func TestValuesThatNeverRepeatAreCompressed(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for value, most := range map[string]float64{"md5(n::text)": 19, "hashint4(n) & 1048575": 3.3} {
		data := exported(t, db, "SELECT "+value+" FROM generate_series(1, 50000) n")
		if each := float64(len(data)) / 50000; each > most {
			t.Errorf("%s takes %.1f bytes", value, each)
		}
	}
}

// This counts all that is allocated, which is more than is ever in use at once.
func TestALargeRowTakesAFewTimesItsSize(t *testing.T) {
	pgtest.Slow(t)
	const size = 32e6
	db := pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t))
	for _, value := range []string{"repeat('x', 32000000)", "repeat('x', 32000000)::bytea", "array_fill(7, ARRAY[4000000])"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := export.Query(t.Context(), io.Discard, db, options, "SELECT "+value)
		runtime.ReadMemStats(&after)
		check(t, err)
		if times := float64(after.TotalAlloc-before.TotalAlloc) / size; times > 4 {
			t.Errorf("%s took %.1f times its size", value, times)
		}
	}
}

func TestLargeRowsAmongSmallOnes(t *testing.T) {
	t.Parallel()
	f := open(t, exported(t, pgtest.Open(t, "pgtext-pgx", pgtest.DSN(t)),
		"SELECT repeat('x', n) AS s, array_fill(7, ARRAY[n / 10]) AS list FROM unnest(ARRAY[10, 2000000, 20, 300000, 2000000, 30]) n"))
	var lengths []int
	for _, row := range rowsOf(t, f) {
		lengths = append(lengths, strings.Count(row[0], "x"), strings.Count(row[1], "7"))
	}
	pgtest.Equal(t, "lengths", fmt.Sprint(lengths), "[10 1 2000000 200000 20 2 300000 30000 2000000 200000 30 3]")
}
