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
	flags.StringVar(&c.driver, "driver", "pgx", "`name` of the driver: pgx or pq")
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

// open does not connect yet, so its errors are mistakes in the command.
func (c *connectionFlags) open(ctx context.Context) (*connect.DB, error) {
	if c.driver != "pgx" && c.driver != "pq" {
		return nil, fmt.Errorf("unknown driver %q: want pgx or pq", c.driver)
	}
	if strings.HasPrefix(c.Host, "-") {
		return nil, errors.New("-h needs the server's name; for help, use --help")
	}
	opts := c.Options
	opts.PQ = c.driver == "pq"
	opts.Taken = connect.TakeVariables()
	opts.Hurry = hurry
	opts.OnNotice = printNotice
	if !c.noPassword && isTerminal(os.Stderr) {
		opts.AskPassword = askPassword
	}
	return connect.Open(ctx, opts)
}

func printNotice(severity, message, detail, hint string) {
	eraseBar()
	say("%s: %s%s", severity, message, detailAndHint(detail, hint))
}
