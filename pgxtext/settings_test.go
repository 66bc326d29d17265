package pgxtext_test

import (
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const instant = "'2024-02-03 00:00+00'::timestamptz"

func TestSetConfigInTheStatementGivesTheServersText(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC", "datestyle=SQL, MDY"))
	db.SetMaxIdleConns(0)
	for call, want := range map[string]string{
		"set_config('TimeZone', 'UTC-9', true)":                 "02/03/2024 09:00:00 UTC",
		"SET_CONFIG('DateStyle', 'SQL, DMY', true)":             "03/02/2024 00:00:00 UTC",
		"pg_catalog.set_config('DateStyle', 'ISO, MDY', false)": "2024-02-03 00:00:00+00",
	} {
		var got string
		pgtest.Check(t, db.QueryRowContext(t.Context(), "SELECT "+call+", "+instant).Scan(new(any), &got))
		pgtest.Equal(t, call, got, want)
	}
}

func TestSettingChangedByAFunctionFailsOnlyTheTextThatItSpoils(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "timezone=UTC"))
	db.SetMaxIdleConns(0)
	pgtest.Exec(t, db, "CREATE FUNCTION change(text, text) RETURNS text LANGUAGE sql AS 'SELECT set_config($1, $2, false)'")
	for columns, spoilt := range map[string]bool{
		"change('TimeZone', 'UTC-9'), " + instant:        true,
		"change('DateStyle', 'German'), current_date":    true,
		"change('TimeZone', 'UTC-9'), current_date":      false,
		"change('TimeZone', 'UTC-9'), NULL::timestamptz": false,
		"change('DateStyle', 'ISO, DMY'), " + instant:    false,
		"change('DateStyle', 'German'), 1.5::float8":     false,
	} {
		closedEarly := db.QueryRowContext(t.Context(), "SELECT "+columns).Scan(new(any), new(any))
		rows, err := db.QueryContext(t.Context(), "SELECT "+columns)
		pgtest.Check(t, err)
		for rows.Next() {
			pgtest.Check(t, rows.Scan(new(any), new(any)))
		}
		for _, err := range []error{closedEarly, rows.Err()} {
			if spoilt {
				pgtest.Fails(t, err, "printed in the earlier setting")
			} else {
				pgtest.Equal(t, columns, err, nil)
			}
		}
	}
}

func TestReloadedConfigurationNeverGivesTheEarlierStyle(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	server, err := pgserver.Start(0, nil)
	pgtest.Check(t, err)
	defer server.Close()
	conn := pgtest.Conn(t, pgtest.Open(t, "pgtext", server.DSN))
	pgtest.Exec(t, conn, "ALTER SYSTEM SET DateStyle = German")
	var text, serversText string
	scan := func() error {
		return conn.QueryRowContext(t.Context(), "SELECT "+instant+", "+instant+"::text").Scan(&text, &serversText)
	}
	pgtest.Check(t, scan())
	pgtest.NewOracle(t, server.DSN).Run("SELECT pg_reload_conf()")
	pgtest.Eventually(t, "the new style", func() bool {
		if err := scan(); err != nil {
			pgtest.Fails(t, err, "printed in the earlier setting")
			return false
		}
		pgtest.Equal(t, "the text", text, serversText)
		return text == "03.02.2024 00:00:00 UTC"
	})
}

// The bare driver gives the whole float whatever the setting is, and on Go 1.26 a float64 is read from this text.
func TestScanNeverRoundsAFloat(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t, "extra_float_digits=0"))
	const query = "SELECT 0.1::float8 + 0.2"
	pgtest.Equal(t, "the text", pgtest.Value[string](t, db, query), "0.30000000000000004")
	pgtest.Equal(t, "the float", pgtest.Value[float64](t, db, query), 0.30000000000000004)
}
