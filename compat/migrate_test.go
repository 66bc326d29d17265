package compat

import (
	"testing"
	"testing/fstest"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	migratepq "github.com/golang-migrate/migrate/v4/database/postgres"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/pressly/goose/v3"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const (
	create = "CREATE TABLE orders (placed timestamptz); INSERT INTO orders VALUES ('2024-07-01 12:00:00.25+00');"
	alter  = "ALTER TABLE orders ADD note text DEFAULT 'new';"
	undo   = "ALTER TABLE orders DROP note;"
)

func firstOrder(t *testing.T, s setup) string {
	return pgtest.Value[string](t, s, "SELECT orders::text FROM orders")
}

func TestGooseMigratesUpAndDown(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		provider, err := goose.NewProvider(goose.DialectPostgres, s.DB, fstest.MapFS{
			"1_create.sql": {Data: []byte("-- +goose Up\n" + create)},
			"2_alter.sql":  {Data: []byte("-- +goose Up\n" + alter + "\n-- +goose Down\n" + undo)},
		})
		check(t, err)
		_, err = provider.Up(ctx)
		check(t, err)
		pgtest.Equal(t, "after Up", firstOrder(t, s), `("`+placedText+`",new)`)
		_, err = provider.Down(ctx)
		check(t, err)
		pgtest.Equal(t, "after Down", firstOrder(t, s), `("`+placedText+`")`)
		status, err := provider.Status(ctx)
		check(t, err)
		pgtest.Equal(t, "the first alone is applied", !status[0].AppliedAt.IsZero() && status[1].State == goose.StatePending, true)
	})
}

func TestGolangMigrateStepsAndReportsErrors(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		source, err := iofs.New(fstest.MapFS{
			"1_create.up.sql": {Data: []byte(create)}, "2_alter.up.sql": {Data: []byte(alter)}, "2_alter.down.sql": {Data: []byte(undo)},
			"3_broken.up.sql": {Data: []byte("SELECT 1;\nSELECT missing;")},
		}, ".")
		check(t, err)
		var target database.Driver
		if s.driver == "pgtext-pq" {
			target, err = migratepq.WithInstance(s.DB, &migratepq.Config{})
		} else {
			target, err = migratepgx.WithInstance(s.DB, &migratepgx.Config{})
		}
		check(t, err)
		m, err := migrate.NewWithInstance("iofs", source, "postgres", target)
		check(t, err)
		defer m.Close()
		check(t, m.Steps(2))
		pgtest.Equal(t, "after two steps", firstOrder(t, s), `("`+placedText+`",new)`)
		check(t, m.Steps(-1))
		pgtest.Equal(t, "after one back", firstOrder(t, s), `("`+placedText+`")`)
		pgtest.Fails(t, m.Up(), "(column 8) in line 2") // it finds the line only in an error of the driver's own type
	})
}
