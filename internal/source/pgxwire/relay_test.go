package pgxwire

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/source"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// Exports stay right if this fails, since pgx then reads the rows. But they are slower.
func TestThisPgxCanBeReadPast(t *testing.T) {
	if !relayWorks() {
		t.Error("pgconn does not behave as the relay assumes")
	}
}

func TestPgxReadsTheRowsIfTheProofFails(t *testing.T) {
	proof := relayWorks
	relayWorks = func() bool { return false }
	defer func() { relayWorks = proof }()

	dsn := pgtest.DSN(t, "timezone=UTC")
	conn, err := pgx.Connect(t.Context(), dsn)
	pgtest.Check(t, err)
	defer conn.Close(t.Context())
	const query = "SELECT to_timestamp(g) FROM generate_series(1, 2000) g"
	rows, err := Of(conn).Query(t.Context(), source.Query{SQL: query})
	pgtest.Check(t, err)
	defer rows.Close()
	_, throughPgx := rows.(*pgxRows)
	pgtest.Equal(t, "pgx reads the rows", throughPgx, true)

	var out strings.Builder
	printRow := func(values [][]byte) error {
		text, err := rows.Result().Columns[0].Append(nil, values[0])
		out.WriteString(string(text) + "\n")
		return err
	}
	for batch, err := rows.Next(); !source.AtEnd(err); batch, err = rows.Next() {
		pgtest.Check(t, err)
		pgtest.Check(t, batch.Each(1, printRow))
	}
	pgtest.Same(t, "rows", out.String(), pgtest.NewOracle(t, dsn).CSV(query))
}
