package compat

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
	"github.com/pgtext/pgtext/pgxtext"
	"github.com/pgtext/pgtext/pqtext"
)

// A sourceHandler keeps the source line of each record.
type sourceHandler struct {
	slog.Handler
	lines []string
}

func (h *sourceHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h *sourceHandler) Handle(_ context.Context, r slog.Record) error {
	var source slog.Source
	if r.PC != 0 {
		source = *r.Source()
	}
	h.lines = append(h.lines, fmt.Sprint(source.File, ":", source.Line))
	return nil
}

type Note struct {
	ID   int64
	Body string
}

func TestLogPointsPastLibraries(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		open, handler := pgxtext.Open, new(sourceHandler)
		if s.driver == "pgtext-pq" {
			open = pqtext.Open
		}
		db, err := open(s.dsn, pgtext.WithLogger(slog.New(handler), pgtext.LogBegin()))
		check(t, err)
		pgtest.Keep(t, db)
		// loggedHere checks that all the records since its last call point at the line that calls it.
		loggedHere := func(err error) {
			t.Helper()
			check(t, err)
			_, file, line, _ := runtime.Caller(1)
			pgtest.Equal(t, "anything was logged", len(handler.lines) > 0, true)
			for _, got := range handler.lines {
				pgtest.Equal(t, "source", got, fmt.Sprint(file, ":", line))
			}
			handler.lines = nil
		}
		errorOf := func(_ sql.Result, err error) error { return err }
		var notes []Note

		x := sqlx.NewDb(db, "postgres")
		loggedHere(errorOf(x.ExecContext(ctx, "CREATE TABLE notes (id serial PRIMARY KEY, body text)")))
		loggedHere(errorOf(x.NamedExecContext(ctx, "INSERT INTO notes (body) VALUES (:body)", Note{Body: "a"})))
		loggedHere(x.SelectContext(ctx, &notes, "TABLE notes"))

		orm, err := gorm.Open(postgres.New(postgres.Config{Conn: db}))
		check(t, err)
		loggedHere(orm.Create(&Note{Body: "b"}).Error) // with its BEGIN and COMMIT
		loggedHere(orm.Where("id > ?", 0).Find(&notes).Error)

		b := bun.NewDB(db, pgdialect.New())
		loggedHere(errorOf(b.NewInsert().Model(&Note{ID: 9}).Exec(ctx)))
		loggedHere(b.NewSelect().Model(&notes).Scan(ctx))
	})
}

// bun writes its arguments into the SQL.
func TestDefaultLogHidesBunsArguments(t *testing.T) {
	var out strings.Builder
	db, err := pgxtext.Open(pgtest.ServerDSN(), pgtext.WithLogger(slog.New(slog.NewTextHandler(&out, nil))))
	check(t, err)
	_, err = bun.NewDB(pgtest.Keep(t, db), pgdialect.New()).ExecContext(ctx, "SELECT ?, ?, ?, ?, ?",
		"it's", []byte("a"), map[string]int{"a": 1}, pgdialect.Array([]string{"a"}), time.Now())
	check(t, err)
	if want := `sql="SELECT {redacted}, {redacted}, {redacted}, {redacted}, {redacted}"`; !strings.Contains(out.String(), want) {
		t.Errorf("the log is %s", &out)
	}
}
