package connect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// serverSettings are those that a session starts with.
type serverSettings struct {
	pgxKeys       []dsn.Setting // the three that pgx has keys for
	others        []dsn.Setting // these go through a startupConn
	encodingGiven bool
}

// pqKeys change nothing in an export, and the server would refuse them.
var pqKeys = []string{"binary_parameters", "disable_prepared_binary_result", "sslinline", "tz"}

// settingVariables give a setting's value if no key does.
var settingVariables = map[string]string{"timezone": "PGTZ", "datestyle": "PGDATESTYLE", "geqo": "PGGEQO"}

// readServerSettings joins the settings that were given as keys with those from the flags and the environment.
func readServerSettings(given []dsn.Setting, k keys, opts Options) (serverSettings, error) {
	byName := map[string]dsn.Setting{} // in lower case, since the server ignores the case of names
	for _, setting := range given {
		if strings.Contains(setting.Key+setting.Value, "\x00") { // it would end the value, and start another setting
			return serverSettings{}, fmt.Errorf("the setting %q has a zero byte in it", setting.Key)
		}
		byName[strings.ToLower(setting.Key)] = setting
	}
	for name, variable := range settingVariables {
		value := os.Getenv(variable)
		if byName[name].Value == "" && value != "" && !strings.EqualFold(value, "default") { // libpq's word for none
			byName[name] = dsn.Setting{Key: name, Value: value}
		}
	}
	take := func(name string) string {
		value := byName[name].Value
		delete(byName, name)
		return value
	}

	zone := cmp.Or(opts.TimeZone, take("timezone"))
	if opts.PQ {
		zone = cmp.Or(zone, take("tz"))
		for _, key := range pqKeys {
			delete(byName, key)
		}
	}
	// The SQL, the names and the parameters are sent as UTF-8, whatever the database's own encoding is.
	encoding := cmp.Or(take("client_encoding"), os.Getenv("PGCLIENTENCODING"), "auto")
	s := serverSettings{encodingGiven: encoding != "auto"}
	if !s.encodingGiven {
		encoding = "UTF8"
	}
	application := cmp.Or(take("application_name"), k["application_name"], k["fallback_application_name"], "pgtext")
	s.pgxKeys = []dsn.Setting{
		{Key: "timezone", Value: zone},
		{Key: "client_encoding", Value: encoding},
		{Key: "application_name", Value: application},
	}
	for _, setting := range byName {
		s.others = append(s.others, setting)
	}
	return s, nil
}

// passASCIIThrough has the bytes of a SQL_ASCII database sent as they are. The server cannot convert them, so for a
// UTF8 client it only checks them, and fails at the first that is not UTF-8.
func (s serverSettings) passASCIIThrough(ctx context.Context, conn *pgx.Conn, usesPQ bool) error {
	needsUTF8 := !usesPQ && conn.Config().DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol // pgx refuses any other
	if s.encodingGiven || needsUTF8 || conn.PgConn().ParameterStatus("server_encoding") != "SQL_ASCII" {
		return nil
	}
	return conn.PgConn().Exec(ctx, "SET client_encoding = 'SQL_ASCII'").Close()
}
