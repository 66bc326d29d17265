package main

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"os"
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
	cmd.Flags().StringVar(&c.driver, "driver", "pgx", "`name` of the driver: pgx or pq")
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
	c.setParams(config.RuntimeParams)
	if c.driver == "pgx" {
		setDefault(config.RuntimeParams, "DateStyle", os.Getenv("PGDATESTYLE"))
		setDefault(config.RuntimeParams, "client_encoding", os.Getenv("PGCLIENTENCODING"))
		return stdlib.GetConnector(*config), nil
	}

	pqConfig, err := pq.NewConfig(dsn)
	if err != nil {
		return nil, connectionStringError(dsn, err)
	}
	// pgx's defaults are psql's, where lib/pq's are localhost and a required TLS.
	pqConfig = pqConfig.Clone()
	pqConfig.Host, pqConfig.Password = config.Host, cmp.Or(pqConfig.Password, config.Password)
	pqConfig.SSLMode = cmp.Or(pqConfig.SSLMode, pq.SSLModePrefer)
	pqConfig.ApplicationName = config.RuntimeParams["application_name"]
	setDefault(pqConfig.Runtime, "TimeZone", config.RuntimeParams["timezone"])
	c.setTimeZone(pqConfig.Runtime)
	return pq.NewConnectorConfig(pqConfig)
}

func (c *connection) setParams(params map[string]string) {
	setDefault(params, "application_name", "pgtext")
	c.setTimeZone(params)
}

func (c *connection) setTimeZone(params map[string]string) {
	if c.timeZone != "" {
		maps.DeleteFunc(params, func(name, _ string) bool { return strings.EqualFold(name, "TimeZone") })
		params["TimeZone"] = c.timeZone
	}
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
