// Logging shows the query log of one request, whose transaction fails. Each record names the request, the
// transaction and the line of this file that ran the statement. The "replay" values can be pasted into psql:
//
//	go run ./examples/logging | jq -r 'select(.request == "r-42") | .replay'
//
// It uses DATABASE_URL, or else a throwaway server.
package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/pgxtext"
)

func main() { pgserver.RunExample(run) }

func run(ctx context.Context, dsn string) error {
	logger := slog.New(requestHandler{slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{AddSource: true})})
	db, err := pgxtext.Open(dsn, pgtext.WithLogger(logger,
		pgtext.LogArgs(), pgtext.LogBegin(), pgtext.LogRows(3), pgtext.LogErrorMessages(),
		pgtext.LogErrorLevel(slog.LevelError), pgtext.LogSlowLevel(time.Second, slog.LevelWarn)))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1) // a temporary table belongs to one connection
	_, err = db.ExecContext(ctx, `CREATE TEMP TABLE accounts (id int, balance numeric CHECK (balance >= 0), note text, api_key text);
		INSERT INTO accounts VALUES (1, 20.50, NULL, 'k-123')`)
	if err != nil {
		return err
	}

	if withdraw(context.WithValue(ctx, requestKey{}, "r-42"), db, 1, 100) == nil {
		return errors.New("the account was overdrawn")
	}
	return nil
}

func withdraw(ctx context.Context, db *sql.DB, id, amount int) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return err
	}
	defer tx.Rollback()

	var account struct{ id, balance, note, key sql.NullString }
	err = tx.QueryRowContext(ctx, "SELECT * FROM accounts WHERE id = $1", id).Scan(&account.id, &account.balance, &account.note, &account.key)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "UPDATE accounts SET balance = balance - $1 WHERE id = $2", amount, id); err != nil {
		return err
	}
	return tx.Commit()
}

type requestKey struct{}

// A requestHandler adds the request's ID to each record. It finds it in the statement's context.
type requestHandler struct{ slog.Handler }

func (h requestHandler) Handle(ctx context.Context, record slog.Record) error {
	if id, ok := ctx.Value(requestKey{}).(string); ok {
		record.AddAttrs(slog.String("request", id))
	}
	return h.Handler.Handle(ctx, record)
}
