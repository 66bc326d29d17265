package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// settings are what a connection string, the service file and the environment come to.
type settings struct {
	targets       []*target // in the order to try them
	pqConfig      pq.Config // only how lib/pq runs queries, and not where it connects
	encodingGiven bool
	misplaced     string // names a value that seems to hold a password, and that errors would quote
}

func readSettings(connString string, opts Options) (*settings, error) {
	k, err := readKeys(connString)
	if err != nil {
		return nil, err
	}
	// pgx would look the password up for the first host alone, so newTarget does that.
	full := dsn.With(connString, "passfile", os.DevNull)
	if k["service"] != "" {
		full = dsn.With(full, "servicefile", k["servicefile"])
	}
	if strings.HasPrefix(k["requiressl"], "1") && !strings.HasPrefix(k["sslmode"], "verify-") {
		full = dsn.With(full, "sslmode", "require")
	}
	if name := k["sslcrl"]; name != "" && isMissing(name) && opts.OnNotice != nil {
		opts.OnNotice(Notice{Severity: "warning", Message: "sslcrl " + name + " does not exist, so no certificate is checked against it"})
	}
	hosts, err := k.hosts()
	if err != nil {
		return nil, err
	}

	s := new(settings)
	for _, h := range hosts {
		config, err := pgx.ParseConfig(dsn.With(dsn.With(full, "host", h.forPgx()), "port", h.port))
		if err != nil {
			return nil, parseError(connString, err)
		}
		if err := s.adjustParams(config.RuntimeParams, k, opts); err != nil {
			return nil, err
		}
		t, err := newTarget(config, h, k)
		if err != nil {
			return nil, err
		}
		s.targets = append(s.targets, t)
		s.misplaced = cmp.Or(s.misplaced, findMisplacedPassword(connString, config))
	}
	s.targets = inOrder(s.targets, k)
	return s, nil
}

// adjustParams turns the keys that pgx did not know into the settings that the server is sent at login.
func (s *settings) adjustParams(params map[string]string, k keys, opts Options) error {
	maps.DeleteFunc(params, func(name, _ string) bool {
		_, ours := libpqOnly[name]
		return ours
	})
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

	if opts.PQ {
		return s.adjustForPQ(params)
	}
	return nil
}

// adjustForPQ takes out lib/pq's own keys, and sets the only style of dates that it can read.
func (s *settings) adjustForPQ(params map[string]string) error {
	isOn := func(key string) bool {
		return slices.Contains([]string{"yes", "on", "true", "t", "1"}, strings.ToLower(take(params, key)))
	}
	s.pqConfig.BinaryParameters = isOn("binary_parameters")
	s.pqConfig.DisablePreparedBinaryResult = isOn("disable_prepared_binary_result")
	take(params, "sslinline")
	setDefault(params, "TimeZone", take(params, "tz"))

	style := cmp.Or(take(params, "DateStyle"), "ISO, MDY")
	if !strings.Contains(strings.ToUpper(style), "ISO") {
		return fmt.Errorf("lib/pq reads only the ISO DateStyle, not %q: use pgx", style)
	}
	params["DateStyle"] = style
	return nil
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

// asConnString accepts a database's bare name, as psql does.
func asConnString(text string) (string, error) {
	beforeKey, _, hasKey := strings.Cut(text, "=")
	switch {
	case text == "", dsn.IsURL(text):
		return text, nil
	case strings.Contains(beforeKey, ":"): // taken for a name, its password would be sent to the server
		return "", errors.New("a connection URL must start with postgres:// or postgresql://")
	case !hasKey:
		return dsn.With("", "dbname", text), nil
	}
	return text, nil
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
