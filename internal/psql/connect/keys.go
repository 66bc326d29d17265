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

// These are the keys of libpq 19 and of the drivers. Any other key is a setting for the server.
var (
	// pgxKeys are passed on to pgx.
	pgxKeys = strings.Fields(`host hostaddr port dbname database user password passfile service servicefile
		connect_timeout target_session_attrs load_balance_hosts min_protocol_version max_protocol_version
		ssl sslmode sslnegotiation sslcert sslcertmode sslkey sslpassword sslrootcert sslsni
		ssl_min_protocol_version ssl_max_protocol_version channel_binding require_auth krbsrvname krbspn options
		default_query_exec_mode statement_cache_capacity description_cache_capacity`)

	// ownKeys are honoured or checked by this package.
	ownKeys = strings.Fields(`requiressl requirepeer sslcrl sslcrldir gssencmode replication sslkeylogfile
		keepalives keepalives_idle keepalives_interval keepalives_count fallback_application_name`)

	// ignoredKeys change neither which database is reached, nor how safely.
	ignoredKeys = strings.Fields("tcp_user_timeout sslcompression gsslib gssdelegation")

	// otherLogins are refused.
	otherLogins = strings.Fields(`scram_client_key scram_server_key
		oauth_issuer oauth_client_id oauth_client_secret oauth_scope oauth_ca_file`)

	// keysWithVariable are those whose value this package needs even if it comes from the environment.
	keysWithVariable = strings.Fields(`host hostaddr port dbname user password passfile service servicefile options
		target_session_attrs sslmode sslnegotiation sslrootcert ssl_min_protocol_version ssl_max_protocol_version
		sslsni sslcrl sslcrldir requirepeer gssencmode application_name`)
)

func isServerSetting(key string) bool {
	return !slices.Contains(slices.Concat(pgxKeys, ownKeys, ignoredKeys, otherLogins), key)
}

func variableOf(key string) string {
	return "PG" + strings.ToUpper(strings.NewReplacer("application_name", "appname", "_", "", "dbname", "database").Replace(key))
}

// keys holds what the user gave, without any default.
type keys map[string]string

// readKeys follows libpq's order: the connection string wins over the service, and that over the environment.
// It also returns the connection string with the service's keys in it. taken is Options.Taken.
func readKeys(connString string, taken map[string]string) (_ keys, withService string, _ error) {
	k := keys{}
	for _, key := range keysWithVariable {
		variable := variableOf(key)
		if value := cmp.Or(os.Getenv(variable), taken[variable]); value != "" {
			k[key] = value
		}
	}
	given := dsn.Keys(connString)
	maps.Copy(k, given)
	if k["service"] != "" {
		service, err := findService(k["service"], k["servicefile"])
		if err != nil {
			return nil, "", err
		}
		for key, value := range service {
			if _, ok := given[key]; !ok {
				k[key] = value
				connString = dsn.With(connString, key, value)
			}
		}
	}
	// The variable, unlike the key, counts only if nothing sets sslmode.
	if _, ok := k["sslmode"]; !ok {
		k["requiressl"] = cmp.Or(k["requiressl"], os.Getenv("PGREQUIRESSL"))
	}
	return k, connString, k.checkDemands()
}

// checkAgainstEnvironment refuses the keys of DATABASE_URL if the PG* variables, which psql would follow, lead elsewhere.
func (k keys) checkAgainstEnvironment() error {
	env, _, err := readKeys("", nil)
	if err != nil {
		return err
	}
	for _, key := range []string{"dbname", "host", "hostaddr", "port", "user"} {
		ours, theirs := k[key], env[key]
		variable := variableOf(key)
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

// checkBlanks refuses a connection string that leaves the database's name, the port or the service empty while the
// environment has one. The string most likely had a shell variable there, which was not set, and was not meant to lead
// where the environment does. An empty host is left alone, since psql's users write it to get the default.
func checkBlanks(connString string) error {
	if dsn.Keys(connString)["service"] != "" { // the string itself says where the rest comes from
		return nil
	}
	for _, key := range dsn.Blanks(connString) {
		var variables []string
		switch key {
		case "dbname", "port":
			variables = []string{variableOf(key), "PGSERVICE"}
		case "service":
			variables = []string{"PGSERVICE", "PGDATABASE", "PGHOST", "PGHOSTADDR", "PGPORT"}
		}
		for _, variable := range variables {
			if os.Getenv(variable) != "" {
				return fmt.Errorf("the connection string has an empty %s, perhaps from a variable that is not set: "+
					"give it a value, or remove %s to follow %s", key, placeOf(key, connString), variable)
			}
		}
	}
	return nil
}

// placeOf tells a user what stands for an empty key in a connection string.
func placeOf(key, connString string) string {
	switch {
	case !dsn.IsURL(connString) || strings.Contains(connString, key+"="):
		return "the key"
	case key == "port":
		return "the colon after the host"
	}
	return "the slash after the host"
}

// checkDemands refuses what cannot be met.
func (k keys) checkDemands() error {
	if mode, ok := k["gssencmode"]; ok && mode != "disable" && mode != "prefer" {
		return errors.New("gssencmode must be disable or prefer: pgtext has no GSSAPI; use sslmode=verify-full")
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
	for host := range strings.SplitSeq(k["host"], ",") {
		if !isSocket(host) && strings.Contains(host, "@") { // an error from the resolver would quote the password's end
			return errors.New("the host's name has an @ in it: in a URL, write that character as %40 in the user and the password")
		}
	}
	return nil
}
