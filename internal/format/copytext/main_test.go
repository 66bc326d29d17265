package copytext_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx        = context.Background()
	check      = pgtest.Check
	eachDriver = pgtest.EachDriver
)

func query(db export.Queryer, opts export.Options, sql string) (string, error) {
	var out strings.Builder
	_, err := export.Query(ctx, &out, db, opts, sql)
	return out.String(), err
}
