package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/pgxexport"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func (p pool) query(w io.Writer, opts export.Options, query string) (export.Stats, error) {
	if p.db == nil {
		return pgxexport.Query(ctx, w, p.native, opts, query)
	}
	return export.Query(ctx, w, p.db, opts, query)
}

func (p pool) each(opts export.Options, f func(*export.Row) error, query string) (export.Result, error) {
	if p.db == nil {
		return pgxexport.Each(ctx, p.native, opts, f, query)
	}
	return export.Each(ctx, p.db, opts, f, query)
}

// printingTo returns a function that prints each row as COPY's text format does, for values without control bytes
// other than these.
func printingTo(out *strings.Builder) func(*export.Row) error {
	escaper := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	return func(row *export.Row) error {
		fields := make([]string, len(row.Columns()))
		for i := range fields {
			fields[i] = `\N`
			if text := row.Text(i); text != nil {
				fields[i] = escaper.Replace(string(text))
			}
		}
		out.WriteString(strings.Join(fields, "\t") + "\n")
		return nil
	}
}

// sampleQuery has one row, with a column for each of the samples.
func sampleQuery() (query string, names []string) {
	var list []string
	for i, sample := range samples {
		names = append(names, fmt.Sprint("c", i))
		list = append(list, sample+" AS "+names[i])
	}
	return "SELECT " + strings.Join(list, ", "), names
}

func TestEditReadsCOPYsTextAndChangesNothingElse(t *testing.T) {
	t.Parallel()
	pgtest.Slow(t)
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	oracle.Run(sampleTypes)
	check(t, loadValues(oracle, 100))
	everyType, names := sampleQuery()
	const times = "SELECT date '2024-07-31' AS d, timestamptz '2024-07-01 12:00Z' AS t, ARRAY[timestamptz '2024-01-01 12:00Z'] AS a"

	for _, dateStyle := range []string{"ISO, MDY", "German, DMY"} {
		oracle.Run("SET DateStyle = '" + dateStyle + "'")
		for _, query := range []string{everyType, "SELECT * FROM vals", times} {
			want, err := oracle.TryCopy(query, "FORMAT text")
			check(t, err)
			for _, source := range allSources {
				p := openPool(t, source, dsn)
				what := fmt.Sprintf("%s, %s, %.20s: ", source, dateStyle, query)
				opts := export.Options{Settings: map[string]string{"DateStyle": dateStyle}}
				var seen strings.Builder
				_, err := p.each(opts, printingTo(&seen), query)
				check(t, err)
				pgtest.Same(t, what+"Each", seen.String(), want)

				for _, format := range everyFormat {
					opts.Format, opts.Edit, opts.AsText = format, nil, nil
					if format == parquet.Format && query == everyType {
						opts.AsText = names
					} else if format == parquet.Format && query != times {
						continue // it cannot hold the infinities
					}
					var plain, edited bytes.Buffer
					_, err := p.query(&plain, opts, query)
					check(t, err)
					seen.Reset()
					opts.Edit = printingTo(&seen)
					_, err = p.query(&edited, opts, query)
					check(t, err)
					pgtest.Same(t, what+format.String(), edited.String(), plain.String())
					pgtest.Same(t, what+"the text in "+format.String(), seen.String(), want)
				}
			}
		}
	}
}

func TestScanningAndSettingGoValuesLosesNothing(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t, "timezone=America/New_York")
	oracle := pgtest.NewOracle(t, dsn)
	check(t, loadValues(oracle, 500))
	again := func(row *export.Row) error {
		for i := range row.Columns() {
			var value any
			if err := errors.Join(row.Scan(i, &value), row.Set(i, value)); err != nil {
				return err
			}
		}
		return nil
	}
	eachSource(t, func(t *testing.T, source string) {
		var out strings.Builder
		_, err := openPool(t, source, dsn).query(&out, export.Options{Edit: again}, "SELECT * FROM vals")
		check(t, err)
		pgtest.Same(t, "the rows", out.String(), oracle.CSV("SELECT * FROM vals"))
	})
}

func TestEachSpellsTypesAsSQLDoes(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	pgtest.NewOracle(t, dsn).Run(sampleTypes)
	const query = `SELECT 'ok'::mood AS m, 1.5::numeric(12,2) AS n, 1 AS n, '{ok}'::mood[] AS a, ''::varchar(5) AS v, now() AS t WHERE false`
	const want = "[{m mood} {n numeric(12,2)} {n integer} {a mood[]} {v character varying(5)} {t timestamp with time zone}] SELECT 0"
	eachSource(t, func(t *testing.T, source string) {
		result, err := openPool(t, source, dsn).each(export.Options{}, func(*export.Row) error { return errors.New("a row") }, query)
		check(t, err)
		pgtest.Equal(t, "the result", fmt.Sprint(result.Columns, " ", result.Tag), want)
	})

	// The server cannot describe these before they run.
	result, err := openPool(t, "pgtext-pq", dsn).each(export.Options{}, func(*export.Row) error { return nil },
		"SET LOCAL work_mem = '8MB'; SELECT 1 AS n, '{}'::numeric(12,2)[] AS a")
	check(t, err)
	pgtest.Equal(t, "several statements", fmt.Sprint(result.Columns), "[{n integer} {a numeric(12,2)[]}]")
}

func TestScanGivesATimestampTZInTheSessionsZone(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	eachSource(t, func(t *testing.T, source string) {
		p := openPool(t, source, dsn)
		for zone, want := range map[string]string{
			"Europe/Berlin": "2024-07-01 14:00:00 +0200 CEST",
			"UTC+3":         "2024-07-01 09:00:00 -0300 -0300", // a zone that Go has no name for
		} {
			var at time.Time
			opts := export.Options{Settings: map[string]string{"TimeZone": zone}}
			_, err := p.each(opts, func(row *export.Row) error { return row.Scan(0, &at) }, "SELECT timestamptz '2024-07-01 12:00Z'")
			check(t, err)
			pgtest.Equal(t, zone, at.String(), want)
		}
	})
}

// In these modes the server prints all the times that it sends, so nothing else has needed the zone's rules.
func TestSetPrintsATimestampTZInTheSessionsZone(t *testing.T) {
	t.Parallel()
	at := time.Date(2024, 7, 1, 12, 0, 0, 0, time.UTC)
	const query = "SELECT at, ARRAY[at] AS list FROM (VALUES (timestamptz '2024-07-01 12:00Z'), ('2024-07-01 12:00Z')) t(at)"
	for _, mode := range []string{"exec", "simple_protocol"} {
		p := openPool(t, "pgtext", pgtest.DSN(t, "default_query_exec_mode="+mode))
		for _, settings := range []map[string]string{{"TimeZone": "Europe/Berlin"}, {"TimeZone": "UTC+3"}, {"TimeZone": "Asia/Tokyo", "DateStyle": "German"}} {
			for _, format := range everyFormat {
				if settings["DateStyle"] != "" && format != export.CSV {
					continue // the typed formats cannot read that style's text
				}
				for _, limit := range []int64{0, 5} {
					var got, want bytes.Buffer
					opts := export.Options{Format: format, Settings: settings, Limit: limit}
					_, err := p.query(&want, opts, query)
					check(t, err)
					first := true
					opts.Edit = func(row *export.Row) error {
						if !first {
							return nil
						}
						first = false
						return errors.Join(row.Set(0, at), row.Set(1, []time.Time{at}))
					}
					_, err = p.query(&got, opts, query)
					check(t, err)
					pgtest.Same(t, fmt.Sprint(mode, settings, format, limit), got.String(), want.String())
				}
			}
		}
	}
}
