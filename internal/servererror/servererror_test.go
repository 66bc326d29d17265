package servererror_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestBothDriversGiveEveryField(t *testing.T) {
	const raise = `DO $$ BEGIN
		RAISE SQLSTATE 'ZZ123' USING MESSAGE = 'm', DETAIL = 'd', HINT = 'h', CONSTRAINT = 'k', TABLE = 't', COLUMN = 'c';
	END $$`
	want := servererror.Fields{Code: "ZZ123", Message: "m", Detail: "d", Hint: "h", Constraint: "k", Table: "t", Column: "c"}
	for _, driver := range pgtest.Drivers {
		db := pgtest.Open(t, driver, pgtest.ServerDSN())
		_, err := db.ExecContext(t.Context(), raise)
		pgtest.Equal(t, driver, servererror.FieldsOf(fmt.Errorf("wrapped: %w", err)), want)
		pgtest.Equal(t, driver+": the code", servererror.Code(err), "ZZ123")

		_, err = db.ExecContext(t.Context(), "SELECT 'é', missing")
		pgtest.Equal(t, driver+": the position", servererror.FieldsOf(err).Position, 13)
	}
}

// A codeOnly is a server's error that is no struct, as a mock's can be.
type codeOnly string

func (c codeOnly) Error() string    { return string(c) }
func (c codeOnly) SQLState() string { return string(c) }

func TestOtherErrors(t *testing.T) {
	pgtest.Equal(t, "nil", servererror.FieldsOf(nil), servererror.Fields{})
	pgtest.Equal(t, "not the server's", servererror.FieldsOf(io.EOF), servererror.Fields{})
	pgtest.Equal(t, "only a code", servererror.FieldsOf(codeOnly("23505")), servererror.Fields{Code: "23505"})
}
