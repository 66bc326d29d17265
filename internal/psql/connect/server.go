package connect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// serverSettings are those that a session starts with.
//
// pgx has keys for three of them, and takes the others only in its key options. PgBouncer before 1.20 refuses that
// key, but keeps DateStyle and standard_conforming_strings for each client, so those two are set after the login.
type serverSettings struct {
	atLogin       []dsn.Setting // as pgx's keys
	afterLogin    []dsn.Setting
	encodingGiven bool
}

// pqKeys change nothing in an export, and the server would refuse them.
var pqKeys = []string{"binary_parameters", "disable_prepared_binary_result", "sslinline", "tz"}

// readServerSettings joins the settings that were given as keys with those from the flags and the environment.
func readServerSettings(given []dsn.Setting, k keys, opts Options) serverSettings {
	values := map[string]string{
		"timezone":         variableUnlessDefault("PGTZ"),
		"datestyle":        variableUnlessDefault("PGDATESTYLE"),
		"client_encoding":  getenv("PGCLIENTENCODING"),
		"application_name": getenv("PGAPPNAME"),
	}
	if geqo := variableUnlessDefault("PGGEQO"); geqo != "" {
		values["geqo"] = geqo
	}
	for _, setting := range given {
		values[strings.ToLower(setting.Key)] = setting.Value // the server ignores the case of names
	}
	take := func(name string) string {
		value := values[name]
		delete(values, name)
		return value
	}

	zone := cmp.Or(opts.TimeZone, take("timezone"))
	if opts.PQ {
		zone = cmp.Or(zone, values["tz"])
		for _, key := range pqKeys {
			delete(values, key)
		}
	}
	var s serverSettings
	// The SQL, the names and the parameters are sent as UTF-8, whatever the database's own encoding is.
	encoding := take("client_encoding")
	s.encodingGiven = encoding != "" && encoding != "auto"
	if !s.encodingGiven {
		encoding = "UTF8"
	}
	s.atLogin = []dsn.Setting{
		{Key: "timezone", Value: zone},
		{Key: "client_encoding", Value: encoding},
		{Key: "application_name", Value: cmp.Or(take("application_name"), k["fallback_application_name"], "pgtext")},
	}
	for _, name := range []string{"datestyle", "standard_conforming_strings"} {
		if value := take(name); value != "" {
			s.afterLogin = append(s.afterLogin, dsn.Setting{Key: name, Value: value})
		}
	}
	s.atLogin = append(s.atLogin, dsn.Setting{Key: "options", Value: withSettings(k["options"], values)})
	return s
}

// withSettings appends settings to a value of the key options, where they win over those that it has.
func withSettings(options string, settings map[string]string) string {
	words := []string{options}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		words = append(words, "-c", optionEscaper.Replace(name+"="+settings[name]))
	}
	return strings.Join(words, " ")
}

// optionEscaper keeps the server from splitting a word of the key options.
var optionEscaper = strings.NewReplacer(`\`, `\\`, " ", `\ `, "\t", "\\\t", "\n", "\\\n", "\r", "\\\r", "\f", "\\\f", "\v", "\\\v")

// variableUnlessDefault reads one of the variables for which libpq takes "default" to mean no value.
func variableUnlessDefault(name string) string {
	value := getenv(name)
	if strings.EqualFold(value, "default") {
		return ""
	}
	return value
}

// finishLogin gives a new session the settings that were not sent at login.
func (s serverSettings) finishLogin(ctx context.Context, conn *pgx.Conn, usesPQ bool) error {
	var statements []string
	for _, setting := range s.afterLogin {
		statements = append(statements, "SET "+setting.Key+" = "+sqlscan.QuoteLiteral(setting.Value))
	}
	// A SQL_ASCII database's bytes are let through as they are. The server cannot convert them, so for a UTF8 client
	// it only checks them, and fails at the first that is not UTF-8.
	needsUTF8 := !usesPQ && conn.Config().DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol // pgx refuses any other
	if !s.encodingGiven && !needsUTF8 && conn.PgConn().ParameterStatus("server_encoding") == "SQL_ASCII" {
		statements = append(statements, "SET client_encoding = 'SQL_ASCII'")
	}
	if len(statements) == 0 {
		return nil
	}
	return conn.PgConn().Exec(ctx, strings.Join(statements, "; ")).Close()
}
