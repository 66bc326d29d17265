package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// The keys of libpq 18 that need work here. pgx does not know those in libpqOnly, and would send them to the server.
var (
	// These have a variable. pgx knows those in alsoRead, but shows their values only mixed with its defaults.
	alsoRead     = strings.Fields("host port dbname user passfile service servicefile sslmode sslrootcert sslnegotiation target_session_attrs")
	withVariable = strings.Fields(`hostaddr load_balance_hosts requiressl requirepeer sslcrl sslcrldir
		ssl_min_protocol_version ssl_max_protocol_version gssencmode`)
	// These change neither which database is reached, nor how safely.
	ignored     = strings.Fields("tcp_user_timeout sslcompression gsslib gssdelegation")
	otherLogins = strings.Fields("scram_client_key scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope")

	libpqOnly = slices.Concat(withVariable, ignored, otherLogins, strings.Fields(`fallback_application_name
		keepalives keepalives_idle keepalives_interval keepalives_count replication sslkeylogfile`))
)

func variableOf(key string) string {
	return "PG" + strings.ToUpper(strings.NewReplacer("_", "", "dbname", "database").Replace(key))
}

// keys holds what the user gave, without any default.
type keys map[string]string

// readKeys follows libpq's order: the connection string wins over the service, and that over the environment.
// It also returns the connection string with the service's keys in it, since pgx reads a service file otherwise.
func readKeys(connString string) (_ keys, withService string, _ error) {
	k := keys{}
	for _, key := range slices.Concat(alsoRead, withVariable) {
		if value := os.Getenv(variableOf(key)); value != "" {
			k[key] = value
		}
	}
	delete(k, "requiressl") // see below
	given := dsn.Keys(connString)
	maps.Copy(k, given)
	if k["service"] != "" {
		file, service, err := findService(k["service"], k["servicefile"])
		if err != nil {
			return nil, "", err
		}
		for key, value := range service {
			if _, ok := given[key]; !ok {
				k[key], connString = value, dsn.With(connString, key, value)
			}
		}
		connString = dsn.With(connString, "servicefile", file)
	}
	// The variable, unlike the key, counts only if nothing sets sslmode.
	if _, ok := k["sslmode"]; !ok {
		k["requiressl"] = cmp.Or(k["requiressl"], os.Getenv("PGREQUIRESSL"))
	}
	return k, connString, k.checkDemands()
}

// checkAgainstEnvironment refuses the keys of DATABASE_URL if the PG* variables, which psql would follow, lead elsewhere.
func (k keys) checkAgainstEnvironment() error {
	env, _, err := readKeys("")
	if err != nil {
		return err
	}
	for _, key := range []string{"dbname", "host", "hostaddr", "port", "user"} {
		ours, theirs, variable := k[key], env[key], variableOf(key)
		if env["service"] != "" { // what a service leaves out, it leaves to the default
			variable = "PGSERVICE=" + env["service"]
		} else if theirs == "" {
			continue
		}
		if key == "port" {
			ours, theirs = cmp.Or(ours, "5432"), cmp.Or(theirs, "5432")
		}
		if ours != theirs {
			return fmt.Errorf("DATABASE_URL gives %s %q, but %s gives %q: unset one of them, or choose with -d", key, ours, variable, theirs)
		}
	}
	return nil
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
		return errors.New("gssencmode=require is not supported: pgtext has no GSSAPI; use sslmode=verify-full")
	}
	if !slices.Contains([]string{"", "0", "false", "off", "no"}, strings.ToLower(k["replication"])) {
		return errors.New("replication is not supported: an export needs an ordinary session")
	}
	if k["sslkeylogfile"] != "" {
		return errors.New("sslkeylogfile is not supported: pgtext does not write out its TLS keys")
	}
	for _, key := range otherLogins {
		if k[key] != "" {
			return fmt.Errorf("%s is not supported: pgtext logs in with a password or a client certificate", key)
		}
	}
	return nil
}
