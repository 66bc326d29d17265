package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgtext/pgtext/internal/psql/connect"
)

// connectionFlags say where to connect.
type connectionFlags struct {
	connect.Options
	driver     string
	noPassword bool
}

func (c *connectionFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&c.Database, "dbname", "d", "", "connection `string`, URL or database name (default $DATABASE_URL, then the PG* variables)")
	flags.StringVarP(&c.Host, "host", "h", "", "the server's `name`, or its socket's folder")
	flags.StringVarP(&c.Port, "port", "p", "", "the server's `port`")
	flags.StringVarP(&c.User, "username", "U", "", "the `user` to connect as")
	flags.BoolVarP(&c.noPassword, "no-password", "w", false, "never ask for a password")
	flags.StringVar(&c.driver, "driver", "pgx", "`name` of the driver: pgx, or pq, which forces DateStyle to ISO, MDY")
	complete(cmd, "driver", "pgx", "pq")

	// As in psql, -h is the host. With nothing after it, it still asks for help.
	flags.Bool("help", false, "print this help")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if missing, ok := errors.AsType[*pflag.ValueRequiredError](err); ok && missing.GetSpecifiedName() == "h" {
			return pflag.ErrHelp
		}
		return err
	})
}

// A database is a pool whose queries are cancelled, and whose connections are closed, when the command is interrupted.
type database struct {
	*connect.DB
	// aborted ends after an interrupt, once the cancel requests are out.
	aborted   context.Context
	stopAbort func() bool
}

// open does not connect yet, so its errors are mistakes in the command.
func (c *connectionFlags) open(ctx context.Context) (*database, error) {
	if c.driver != "pgx" && c.driver != "pq" {
		return nil, fmt.Errorf("unknown driver %q: want pgx or pq", c.driver)
	}
	if strings.HasPrefix(c.Host, "-") {
		return nil, errors.New("-h needs the server's name; for help, use --help")
	}
	opts := c.Options
	// Mixing the flags with DATABASE_URL could send its password to a server that it was not meant for.
	if opts.Database+opts.Host+opts.Port+opts.User == "" {
		opts.Database = os.Getenv("DATABASE_URL")
	}
	opts.PQ, opts.OnNotice = c.driver == "pq", printNotice
	if !c.noPassword && isTerminal(os.Stderr) {
		opts.AskPassword = askPassword
	}
	db, err := connect.Open(opts)
	if err != nil {
		return nil, err
	}
	aborted, done := context.WithCancel(context.Background())
	return &database{db, aborted, context.AfterFunc(ctx, func() {
		db.Abort()
		done()
	})}, nil
}

// logIn makes the first connection, so that a prompt for the password comes before any progress is drawn.
func (db *database) logIn(ctx context.Context) error {
	conn, err := db.Pool.Conn(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Close waits for the cancel requests of an interrupt, since the query would go on if the process ended first.
func (db *database) Close() error {
	if !db.stopAbort() {
		<-db.aborted.Done()
	}
	return db.DB.Close()
}

func printNotice(n connect.Notice) {
	eraseBar()
	say("%s: %s%s", n.Severity, n.Message, detailAndHint(n.Detail, n.Hint))
}
