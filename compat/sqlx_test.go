package compat

import (
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestSqlxBindsAndScans(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		sqlx.BindDriver(s.driver, sqlx.DOLLAR)
		db := sqlx.NewDb(s.DB, s.driver)
		db.MustExecContext(ctx, "CREATE TABLE orders (id int PRIMARY KEY, placed timestamptz)")
		db.MustExecContext(ctx, "ALTER TABLE orders ADD note text")
		type order struct {
			ID     int
			Placed time.Time
			Note   *string
		}
		_, err := db.NamedExecContext(ctx, "INSERT INTO orders (id, placed, note) VALUES (:id, :placed, :note)", []order{{1, placed, nil}, {2, placed, new("b")}})
		check(t, err)

		var orders []order
		query, args, err := sqlx.In("SELECT * FROM orders WHERE id IN (?) ORDER BY id", []int{1, 2})
		check(t, err)
		check(t, db.SelectContext(ctx, &orders, db.Rebind(query), args...))
		pgtest.Equal(t, "rows", len(orders), 2)
		pgtest.Equal(t, "time", orders[0].Placed.UTC(), placed)
		pgtest.Equal(t, "NULL", orders[0].Note, nil)
		pgtest.Equal(t, "text", *orders[1].Note, "b")

		var text struct{ Placed string }
		check(t, db.GetContext(asText, &text, "SELECT placed FROM orders LIMIT 1"))
		pgtest.Equal(t, "a string in Text", text.Placed, placedText)
		check(t, db.GetContext(ctx, &text, "SELECT placed FROM orders LIMIT 1"))
		pgtest.Equal(t, "a string is text outside Native", text.Placed == placedText, s.auto)
		row := map[string]any{}
		check(t, db.QueryRowxContext(ctx, "SELECT placed FROM orders").MapScan(row))
		pgtest.Equal(t, "a map has text only with no mode", row["placed"] == any(placedText), s.dsn == s.bareDSN)
		check(t, db.QueryRowxContext(asText, "SELECT placed FROM orders").MapScan(row))
		pgtest.Equal(t, "a map in Text", row["placed"], any(placedText))
	})
}
