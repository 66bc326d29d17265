package main

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"
	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext"
	"github.com/pgtext/pgtext/internal/backend"
	connstr "github.com/pgtext/pgtext/internal/dsn"
	_ "github.com/pgtext/pgtext/pgxtext"
	_ "github.com/pgtext/pgtext/pqtext"
)

// connection holds the flags that say where to connect.
type connection struct {
	dsn, driver, timeZone string
}

func (c *connection) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&c.dsn, "dbname", "d", "", "connection `string`, URL or database name (default $DATABASE_URL, then the PG* variables)")
	cmd.Flags().StringVar(&c.driver, "driver", "pgx", "`name` of the driver: pgx, or pq, which forces DateStyle to ISO, MDY")
	complete(cmd, "driver", "pgx", "pq")
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// open does not connect yet, so its errors are mistakes in the command.
func (c *connection) open() (*sql.DB, error) {
	if c.driver != "pgx" && c.driver != "pq" {
		return nil, fmt.Errorf("unknown driver %q: want pgx or pq", c.driver)
	}
	dsn := cmp.Or(c.dsn, os.Getenv("DATABASE_URL"))
	switch {
	case dsn == "", strings.HasPrefix(dsn, "postgres://"), strings.HasPrefix(dsn, "postgresql://"):
	case strings.Contains(strings.Split(dsn, "=")[0], ":"): // taken for a name, its password would be in the server's error
		return nil, errors.New("a connection URL must start with postgres:// or postgresql://")
	case !strings.Contains(dsn, "="):
		dsn = connstr.With("", "dbname", dsn)
	}
	return backend.OpenDB(pgtext.Wrap(c), dsn)
}

// Open makes a connection a driver.Driver. Only OpenConnector is used.
func (c *connection) Open(string) (driver.Conn, error) { return nil, errors.ErrUnsupported }

// OpenConnector gets the connection string without pgtext's own keys.
func (c *connection) OpenConnector(dsn string) (driver.Connector, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, connectionStringError(dsn, err)
	}
	params := config.RuntimeParams
	setDefault(params, "application_name", cmp.Or(params["fallback_application_name"], "pgtext"))
	if c.driver == "pq" {
		return c.pqConnector(dsn, config)
	}

	if address := cmp.Or(params["hostaddr"], os.Getenv("PGHOSTADDR")); address != "" {
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{address}, nil }
		if strings.HasPrefix(config.Host, "/") {
			config.Host = address
		}
	}
	c.adjust(params)
	setDefault(params, "DateStyle", os.Getenv("PGDATESTYLE"))
	// The SQL, the names and the parameters are sent as UTF-8, whatever the database's own encoding is.
	if encoding := cmp.Or(params["client_encoding"], os.Getenv("PGCLIENTENCODING"), "auto"); encoding == "auto" {
		params["client_encoding"] = "UTF8"
	} else {
		params["client_encoding"] = encoding
	}
	return stdlib.GetConnector(*config), nil
}

// pqConnector takes its defaults from pgx's reading, which has psql's. lib/pq's are localhost and a required TLS.
func (c *connection) pqConnector(dsn string, defaults *pgx.ConnConfig) (driver.Connector, error) {
	// lib/pq refuses these variables, even when they ask for what it does anyway.
	for name, harmless := range map[string]string{"PGCLIENTENCODING": "auto", "PGGSSENCMODE": "disable"} {
		if os.Getenv(name) == harmless {
			_ = os.Unsetenv(name) // or lib/pq reports it
		}
	}
	config, err := pq.NewConfig(dsn)
	if err != nil {
		return nil, connectionStringError(dsn, err)
	}
	if config = config.Clone(); len(config.Multi) == 0 && !config.Hostaddr.IsValid() {
		config.Host, config.Password = defaults.Host, cmp.Or(config.Password, defaults.Password)
	}
	config.SSLMode = cmp.Or(config.SSLMode, pq.SSLModePrefer)
	config.ApplicationName = defaults.RuntimeParams["application_name"]
	setDefault(config.Runtime, "TimeZone", defaults.RuntimeParams["timezone"])
	c.adjust(config.Runtime)
	return pq.NewConnectorConfig(config)
}

// adjust sets the time zone, and drops the keys of libpq's that the drivers would pass on for the server to refuse.
// One that asks for security which they lack stays, and so fails.
func (c *connection) adjust(params map[string]string) {
	maps.DeleteFunc(params, func(name, value string) bool {
		return strings.HasPrefix(name, "keepalives") || name == "gssencmode" && value != "require" ||
			slices.Contains([]string{"tcp_user_timeout", "sslcompression", "hostaddr", "fallback_application_name"}, name) ||
			c.timeZone != "" && strings.EqualFold(name, "TimeZone")
	})
	setDefault(params, "TimeZone", c.timeZone)
}

// setDefault heeds that the names of settings ignore case.
func setDefault(params map[string]string, name, value string) {
	for other := range params {
		if strings.EqualFold(other, name) {
			return
		}
	}
	if value != "" {
		params[name] = value
	}
}

// connectionStringError drops the cause if it could quote a password: a parser cannot tell where one ends in a
// string that it has failed to read.
func connectionStringError(dsn string, err error) error {
	if strings.Contains(strings.ToLower(dsn), "pass") || strings.Contains(dsn, "://") && strings.Contains(dsn, "@") {
		return errors.New("the connection string is not valid (the cause is not shown, since it may quote the password): " +
			"check the port and the settings, and that special characters are quoted or percent-encoded")
	}
	return err
}
