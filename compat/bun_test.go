package compat

import (
	"strings"
	"testing"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type Shipment struct {
	ID     int64 `bun:",pk,autoincrement"`
	Placed time.Time
	Tags   []string `bun:",array"`
}

func TestBunWritesAndScans(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		db := bun.NewDB(s.DB, pgdialect.New())
		must := func(_ any, err error) { t.Helper(); check(t, err) }
		must(db.NewCreateTable().Model((*Shipment)(nil)).Exec(ctx))
		must(db.NewAddColumn().Model((*Shipment)(nil)).ColumnExpr("note text").Exec(ctx))
		sent := Shipment{Placed: placed, Tags: []string{"a b"}}
		must(db.NewInsert().Model(&sent).Exec(ctx))
		sent.Tags = append(sent.Tags, "c")
		must(db.NewUpdate().Model(&sent).WherePK().Exec(ctx))

		var got Shipment
		check(t, db.NewSelect().Model(&got).Where("id = ?", sent.ID).Scan(ctx))
		pgtest.Equal(t, "ID", got.ID, 1)
		pgtest.Equal(t, "time", got.Placed.UTC(), placed)
		pgtest.Equal(t, "array", strings.Join(got.Tags, "|"), "a b|c")

		var text struct{ Placed string }
		check(t, db.NewRaw("SELECT placed FROM shipments").Scan(asText, &text))
		pgtest.Equal(t, "a string in Text", text.Placed, placedText)
		check(t, db.NewRaw("SELECT placed FROM shipments").Scan(ctx, &text))
		pgtest.Equal(t, "bun's Scanner gets text outside Text", text.Placed == placedText, false)
	})
}
