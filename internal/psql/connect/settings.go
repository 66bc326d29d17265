package connect

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// settings are what a connection string, the service file and the environment come to.
type settings struct {
	targets       []*target // in the order to try them
	encodingGiven bool
	misplaced     bool // a value that errors would quote seems to hold a password
}

func readSettings(connString string, opts Options) (*settings, error) {
	k, full, err := readKeys(connString)
	if err != nil {
		return nil, err
	}
	// pgx would look the password up for the first host alone, so newTarget does that.
	full = dsn.With(full, "passfile", os.DevNull)
	if strings.HasPrefix(k["requiressl"], "1") && !strings.HasPrefix(k["sslmode"], "verify-") {
		full = dsn.With(full, "sslmode", "require")
	}
	hosts, err := k.hosts()
	if err != nil {
		return nil, err
	}

	s := new(settings)
	for _, h := range hosts {
		config, err := pgx.ParseConfig(dsn.With(dsn.With(full, "host", h.forPgx()), "port", h.port))
		if err != nil {
			return nil, parseError(full, err)
		}
		s.adjustParams(config.RuntimeParams, k, opts)
		t, err := newTarget(config, h, k)
		if err != nil {
			return nil, err
		}
		s.targets = append(s.targets, t)
		s.misplaced = s.misplaced || hasMisplacedPassword(connString, config)
	}
	if opts.fromURLVariable() {
		if err := k.checkAgainstEnvironment(); err != nil {
			return nil, s.withoutMisplacedPassword(err)
		}
	}
	s.targets = inOrder(s.targets, k)
	return s, nil
}

// adjustParams turns the keys that pgx did not know into the settings that the server is sent at login.
func (s *settings) adjustParams(params map[string]string, k keys, opts Options) {
	maps.DeleteFunc(params, func(name, _ string) bool { return slices.Contains(libpqOnly, name) })
	if _, given := k["timezone"]; !given {
		delete(params, "timezone") // pgx's copy of PGTZ, which would compete with a key spelled TimeZone
	}
	if opts.TimeZone != "" {
		take(params, "TimeZone")
		params["TimeZone"] = opts.TimeZone
	}
	for name, variable := range map[string]string{"TimeZone": "PGTZ", "DateStyle": "PGDATESTYLE", "geqo": "PGGEQO"} {
		if value := os.Getenv(variable); !strings.EqualFold(value, "default") {
			setDefault(params, name, value)
		}
	}
	setDefault(params, "application_name", cmp.Or(k["fallback_application_name"], "pgtext"))

	// The SQL, the names and the parameters are sent as UTF-8, whatever the database's own encoding is.
	encoding := cmp.Or(take(params, "client_encoding"), os.Getenv("PGCLIENTENCODING"), "auto")
	if s.encodingGiven = encoding != "auto"; !s.encodingGiven {
		encoding = "UTF8"
	}
	params["client_encoding"] = encoding

	if opts.PQ { // its own keys change nothing in an export, and the server would refuse them
		for _, key := range []string{"binary_parameters", "disable_prepared_binary_result", "sslinline"} {
			take(params, key)
		}
		setDefault(params, "TimeZone", take(params, "tz"))
	}
}

// take removes a setting and returns its value. The names of settings ignore case.
func take(params map[string]string, name string) (value string) {
	for _, other := range slices.Sorted(maps.Keys(params)) {
		if strings.EqualFold(other, name) {
			value = params[other]
			delete(params, other)
		}
	}
	return value
}

func setDefault(params map[string]string, name, value string) {
	if value = cmp.Or(take(params, name), value); value != "" {
		params[name] = value
	}
}

// userFile returns the path of one of libpq's files in the user's folder, or "" if there is no such folder.
func userFile(unixName, windowsName string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "postgresql", windowsName)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, unixName)
}
