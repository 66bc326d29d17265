package compat

import (
	"errors"
	"testing"
	"time"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

type Purchase struct {
	gorm.Model
	Code   string `gorm:"uniqueIndex"`
	Placed time.Time
	Blob   []byte
}

type laterPurchase struct {
	Purchase
	Total float64
}

func (laterPurchase) TableName() string { return "purchases" }

func TestGORMMigratesAndScans(t *testing.T) {
	t.Parallel()
	eachSetup(t, func(t *testing.T, s setup) {
		config := postgres.Config{Conn: s.DB}
		if s.driver == "pgtext-pq" {
			config.DriverName = "postgres" // or the migrator passes an option that only pgx takes
		}
		db, err := gorm.Open(postgres.New(config), &gorm.Config{TranslateError: true, Logger: logger.Discard})
		check(t, err)
		check(t, db.AutoMigrate(&Purchase{}))
		check(t, db.Create(&Purchase{Code: "a", Placed: placed, Blob: []byte{0, 255}}).Error)
		check(t, db.AutoMigrate(&laterPurchase{}))
		check(t, db.Transaction(func(tx *gorm.DB) error {
			return tx.Model(&laterPurchase{}).Where("code = ?", "a").Update("total", 2.5).Error
		}))
		pgtest.Equal(t, "a duplicate is recognised", errors.Is(db.Create(&Purchase{Code: "a"}).Error, gorm.ErrDuplicatedKey), true)

		var got laterPurchase
		check(t, db.First(&got).Error)
		pgtest.Equal(t, "time", got.Placed.UTC(), placed)
		pgtest.Equal(t, "added column", got.Total, 2.5)
		pgtest.Equal(t, "blob", string(got.Blob), "\x00\xff")
		pgtest.Equal(t, "deleted", got.DeletedAt.Valid, false)

		var text struct{ Placed string }
		check(t, db.WithContext(asText).Table("purchases").Select("placed").Take(&text).Error)
		pgtest.Equal(t, "a string in Text", text.Placed, placedText)
		check(t, db.Table("purchases").Select("placed").Take(&text).Error)
		pgtest.Equal(t, "a string is text outside Native", text.Placed == placedText, s.auto)
		row := map[string]any{}
		check(t, db.Table("purchases").Take(&row).Error)
		pgtest.Equal(t, "a map has text only with no mode", row["placed"] == any(placedText), s.dsn == s.bareDSN)
		check(t, db.WithContext(asText).Table("purchases").Take(&row).Error)
		pgtest.Equal(t, "a map in Text", row["placed"], any(placedText))

		check(t, db.Delete(&got).Error)
		check(t, db.Unscoped().First(&got).Error)
		pgtest.Equal(t, "deleted softly", got.DeletedAt.Valid, true)
	})
}
