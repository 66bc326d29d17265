package compat

import (
	"context"
	"database/sql"
	"go/version"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	ctx    = context.Background()
	asText = pgtext.ContextWithMode(ctx, pgtext.Text)
	check  = pgtest.Check
	go127  = version.Compare(strings.Fields(runtime.Version())[0], "go1.27") >= 0

	placed = time.Date(2024, 7, 1, 12, 0, 0, 250e6, time.UTC)
)

const placedText = "2024-07-01 17:30:00.25+05:30"

// A setup is one driver in one of the modes that an existing application would use.
type setup struct {
	*sql.DB
	driver, dsn, bareDSN string
	auto                 bool // strings get text: the mode is Auto, or none is given
}

func (s setup) bareDriver() string {
	return map[string]string{"pgtext-pgx": "pgx", "pgtext-pq": "postgres"}[s.driver]
}

func eachSetup(t *testing.T, test func(t *testing.T, s setup)) {
	for _, driver := range pgtest.Drivers {
		for mode, key := range map[string]string{"native": "pgtext_mode=native", "auto": "pgtext_mode=auto", "no mode": ""} {
			if mode == "native" || go127 {
				t.Run(driver+"/"+mode, func(t *testing.T) {
					bareDSN := pgtest.DSN(t, "timezone=Asia/Kolkata")
					dsn := pgtest.With(bareDSN, key)
					test(t, setup{pgtest.Open(t, driver, dsn), driver, dsn, bareDSN, mode != "native"})
				})
			}
		}
	}
}
