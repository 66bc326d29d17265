// Logging writes a query log whose "replay" can be pasted into psql.
// It uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/pgserver"
	"github.com/pgtext/pgtext/pgxtext"
)

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	isToken := func(_ string, _ int, text string) bool { return strings.HasPrefix(text, "token-") }
	logger := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	db, err := pgxtext.Open(dsn, pgtext.WithLogger(logger, pgtext.LogArgs(), pgtext.LogRedact(isToken)))
	if err != nil {
		return err
	}
	defer db.Close()

	_, err = db.ExecContext(ctx, "SELECT $1::timestamptz + $2, $3::text, $4::int8[]", time.Unix(0, 0), 90*time.Minute, "it's", []int64{1, 2})
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "SELECT md5($1::text)", "token-12345")
	return err
}
