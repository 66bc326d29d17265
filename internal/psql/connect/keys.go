package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgservicefile"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// libpqOnly lists the keys of libpq 18 that pgx does not know, each with its variable. pgx would send them to the
// server as settings, and the server would refuse them.
var libpqOnly = map[string]string{
	// Honoured.
	"hostaddr":                  "PGHOSTADDR",
	"load_balance_hosts":        "PGLOADBALANCEHOSTS",
	"requiressl":                "PGREQUIRESSL",
	"requirepeer":               "PGREQUIREPEER",
	"sslcrl":                    "PGSSLCRL",
	"sslcrldir":                 "PGSSLCRLDIR",
	"ssl_min_protocol_version":  "PGSSLMINPROTOCOLVERSION",
	"ssl_max_protocol_version":  "PGSSLMAXPROTOCOLVERSION",
	"fallback_application_name": "",
	"keepalives":                "",
	"keepalives_idle":           "",
	"keepalives_interval":       "",
	"keepalives_count":          "",

	// Harmless to ignore: none of them changes which database is reached, or how safely.
	"tcp_user_timeout": "",
	"sslcompression":   "PGSSLCOMPRESSION",
	"gsslib":           "PGGSSLIB",
	"gssdelegation":    "PGGSSDELEGATION",

	// Refused by checkDemands, unless they ask for nothing.
	"gssencmode":          "PGGSSENCMODE",
	"replication":         "",
	"sslkeylogfile":       "",
	"scram_client_key":    "",
	"scram_server_key":    "",
	"oauth_issuer":        "",
	"oauth_client_id":     "",
	"oauth_client_secret": "",
	"oauth_scope":         "",
}

// alsoRead lists the keys that pgx knows but whose values it does not show, or shows only mixed with its defaults.
var alsoRead = map[string]string{
	"host":                 "PGHOST",
	"port":                 "PGPORT",
	"passfile":             "PGPASSFILE",
	"service":              "PGSERVICE",
	"servicefile":          "PGSERVICEFILE",
	"sslmode":              "PGSSLMODE",
	"sslrootcert":          "PGSSLROOTCERT",
	"sslnegotiation":       "PGSSLNEGOTIATION",
	"target_session_attrs": "PGTARGETSESSIONATTRS",
}

// keys holds what the user gave, without any default.
type keys map[string]string

// readKeys follows libpq's order: the connection string wins over the service, and that over the environment.
func readKeys(connString string) (keys, error) {
	k := keys{}
	for _, table := range []map[string]string{libpqOnly, alsoRead} {
		for key, variable := range table {
			if value := os.Getenv(variable); value != "" {
				k[key] = value
			}
		}
	}
	requireSSL := k["requiressl"]
	delete(k, "requiressl")

	given := dsn.Keys(connString)
	maps.Copy(k, given)
	if k["service"] != "" {
		service, err := k.findService()
		if err != nil {
			return nil, err
		}
		maps.Copy(k, service)
		maps.Copy(k, given)
	}
	// The variable, unlike the key, counts only if nothing sets sslmode.
	if _, ok := k["sslmode"]; !ok && requireSSL != "" {
		k["requiressl"] = cmp.Or(k["requiressl"], requireSSL)
	}
	return k, k.checkDemands()
}

// findService looks in the user's file and then in the system's, and notes the one that has the service for pgx.
func (k keys) findService() (map[string]string, error) {
	files := []string{cmp.Or(k["servicefile"], userFile(".pg_service.conf", ".pg_service.conf"))}
	if dir := os.Getenv("PGSYSCONFDIR"); dir != "" {
		files = append(files, filepath.Join(dir, "pg_service.conf"))
	}
	for _, name := range files {
		file, err := pgservicefile.ReadServicefile(name)
		if errors.Is(err, os.ErrNotExist) && name != k["servicefile"] {
			continue
		}
		if _, unreadable := errors.AsType[*os.PathError](err); unreadable {
			return nil, fmt.Errorf("cannot read the service file: %w", err)
		} else if err != nil {
			return nil, fmt.Errorf("the service file %s has a line that is neither [name] nor key=value", name)
		}
		if service, err := file.GetService(k["service"]); err == nil {
			k["servicefile"] = name
			return service.Settings, nil
		}
	}
	return nil, fmt.Errorf("service %q is not defined in %s", k["service"], strings.Join(files, " or "))
}

// checkDemands refuses what cannot be met, and values that pgx would take for a weaker default.
func (k keys) checkDemands() error {
	for key, allowed := range map[string][]string{
		"sslmode":            {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"},
		"sslnegotiation":     {"postgres", "direct"},
		"channel_binding":    {"disable", "prefer", "require"},
		"gssencmode":         {"disable", "prefer", "require"},
		"load_balance_hosts": {"disable", "random"},
	} {
		if value, ok := k[key]; ok && !slices.Contains(allowed, value) {
			return fmt.Errorf("%s must be one of %s", key, strings.Join(allowed, ", "))
		}
	}
	if k["gssencmode"] == "require" {
		return refused("gssencmode=require", "pgtext has no GSSAPI; use sslmode=verify-full")
	}
	if !slices.Contains([]string{"", "0", "false", "off", "no"}, strings.ToLower(k["replication"])) {
		return refused("replication", "an export needs an ordinary session")
	}
	if k["sslkeylogfile"] != "" {
		return refused("sslkeylogfile", "pgtext does not write out its TLS keys")
	}
	for key := range libpqOnly {
		if k[key] != "" && (strings.HasPrefix(key, "oauth_") || strings.HasPrefix(key, "scram_")) {
			return refused(key, "pgtext logs in with a password or a client certificate")
		}
	}
	return nil
}
