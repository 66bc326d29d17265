//go:build linux

package connect

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// whereAmI tells the server, the database, the user, the transport, and the settings that variables can change.
const whereAmI = `SELECT concat_ws(' ', current_setting('cluster_name'), current_database(), current_user,
	CASE WHEN ssl THEN version WHEN inet_client_addr() = '127.0.0.2' THEN 'socket' ELSE 'plain' END,
	current_setting('TimeZone'), current_setting('DateStyle'), current_setting('geqo'), current_setting('application_name'))
	FROM pg_stat_ssl WHERE pid = pg_backend_pid()`

// Every case starts from these variables, so that none can reach a server that the test did not start.
const baseEnv = "HOME=$DIR/home PGHOST=127.0.0.1 PGPORT=$A PGUSER=alice PGPASSWORD=pw PGDATABASE=shop PGAPPNAME=app"

const verified = "host=db.test hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=$DIR/ca.crt "

type connCase struct {
	db               string
	env              string // NAME=value sets a variable, and NAME alone unsets it
	host, port, user string
	passfile         string
	// Either both pgtext and psql connect and whereAmI has reaches in it, or both fail and pgtext's error has fails in it.
	reaches, fails string
	since          int  // the first psql that can be the oracle
	stricter       bool // pgtext refuses what psql may accept
}

var connCases = []connCase{
	{reaches: "a shop alice TLSv1.3 UTC"},
	{db: "other", reaches: "a other"},
	{db: "postgres://alice@127.0.0.1:$B/shop", reaches: "b shop alice plain"},
	{db: "password=", fails: "wants a password"},
	{db: "password=wrong", fails: "authentication failed"},

	// Flags, services and variables, in their order.
	{host: "$DIR", reaches: "a shop alice socket"},
	{host: "$ABSTRACT", reaches: "a shop alice socket"},
	{port: "$B", reaches: "b shop"},
	{user: "tina", reaches: "a shop tina"},
	{db: "postgres:///other", host: "$DIR", reaches: "a other alice socket"},
	{db: "postgres://tina@127.0.0.1:$A", host: "$DIR", port: "$B", user: "alice", reaches: "a shop tina TLS"},
	{db: "postgres://127.0.0.1:$A/", env: "PGDATABASE", reaches: "a alice alice"},
	{db: "postgres://127.0.0.1:$A", reaches: "a shop"},
	{db: "postgres://127.0.0.1:$A/?dbname=other", reaches: "a other"},
	{db: "postgres://127.0.0.1/?service=shop", reaches: "b shop"},
	{db: "postgres:///?sslmode=disable", reaches: "a shop alice plain"},
	{db: "port=$A", port: "$B", reaches: "a shop"},
	{env: "PGSERVICE=shop PGDATABASE=other", reaches: "b shop"},
	{env: "PGSERVICE=shop", db: "other", port: "$A", reaches: "a other"},
	{db: "service=secure", reaches: "a shop alice TLSv1.2"},
	{db: "service=system", env: "PGSYSCONFDIR=$DIR/etc", reaches: "a other"},
	{db: "service=system", env: "PGSERVICEFILE=$DIR/etc/pg_service.conf", reaches: "a other"},
	{db: "service=keys-twice", reaches: "a other tina TLSv1.2"},
	{db: "postgres://alice:pw@/shop?service=keys-twice", reaches: "a shop alice"},
	{db: "service=twice", reaches: "a other"},
	{db: "service=twice-with-more", reaches: "a shop"},
	{db: "service=revoked", fails: "is revoked"},
	{db: "service=malformed", fails: "line 24"},
	{db: "service=nested", fails: "another service"},
	{db: "service=missing", fails: `service "missing"`},
	{env: "PGTZ=Asia/Tokyo PGDATESTYLE=ISO,DMY PGGEQO=off", reaches: "Asia/Tokyo ISO, DMY off"},
	{env: "PGTZ=default PGOPTIONS=-cTimeZone=Asia/Tokyo", reaches: "Asia/Tokyo"},

	// The password file.
	{env: "PGPASSWORD PGDATABASE", passfile: "127.0.0.1:$A:alice:alice:pw", reaches: "a alice alice"},
	{env: "PGPASSWORD", db: "host=$DIR/none,127.0.0.1", passfile: "127.0.0.1:*:*:*:pw\n*:*:*:*:wrong", reaches: "a shop alice TLS"},
	{env: "PGPASSWORD PGHOST", db: "hostaddr=127.0.0.1", passfile: "localhost:*:*:*:wrong\n127.0.0.1:*:*:*:pw", reaches: "a shop alice TLS"},
	{env: "PGPASSWORD", db: "host=$DIR/none, hostaddr=,127.0.0.1", passfile: "127.0.0.1:*:*:*:pw", reaches: "a shop alice TLS"},
	{env: "PGPASSWORD", db: "host=db.test hostaddr=127.0.0.1", passfile: "127.0.0.1:*:*:*:wrong\ndb.test:*:*:*:pw", reaches: "a shop"},
	{env: "PGPASSWORD", host: "$DIR", passfile: "localhost:*:*:*:wrong\n$DIR:*:*:*:pw", reaches: "socket"},
	{env: "PGPASSWORD PGPASSFILE=$DIR/none", passfile: "*:*:*:*:pw", fails: "wants a password"},

	// Lists of hosts.
	{db: "host=127.0.0.1,127.0.0.1 port=$B,$A", reaches: "b shop"},
	{db: "postgres://127.0.0.1:$B,127.0.0.1:$A?target_session_attrs=read-write", reaches: "a shop"},
	{db: "hostaddr=127.0.0.1,127.0.0.1 port=$A,$B target_session_attrs=read-only", env: "PGHOST", reaches: "b shop"},
	{db: "host=$DIR/none,db.test hostaddr=,127.0.0.1", reaches: "a shop alice TLS"},
	{db: "host=127.0.0.1,127.0.0.1 port=$B,$A target_session_attrs=prefer-standby", reaches: "b shop"},
	{db: "target_session_attrs=standby", fails: "not in hot standby"},
	{db: "host=127.0.0.1,127.0.0.1 port=$B,$A user=trusted", fails: "authentication failed"},
	{db: "host=$DIR/none,$DIR load_balance_hosts=random", reaches: "socket", since: 16},
	{db: "hostaddr=127.0.0.1,127.0.0.1", fails: "different lengths"},
	{db: "port=$A,$B", fails: "different lengths"},
	{db: "hostaddr=db.test", fails: "numeric"},

	// TLS.
	{db: "sslmode=disable", reaches: "plain"},
	{db: "sslmode=allow", reaches: "plain"},
	{db: "sslmode=allow user=tina", reaches: "TLS"},
	{db: "sslmode=require port=$B", fails: "server refused"},
	{db: "sslmode=''", env: "PGSSLMODE=require", fails: "sslmode"},
	{db: "sslmode=verify-full", host: "$DIR", reaches: "socket"},
	{db: "hostaddr=127.0.0.1 sslmode=require", env: "PGHOST", reaches: "TLS"},
	{db: "sslmode=require port=$B", env: "PGHOST=$DIR PGHOSTADDR=127.0.0.1", fails: "server refused"},
	{db: "hostaddr=127.0.0.1 sslmode=verify-full sslrootcert=$DIR/ca.crt", env: "PGHOST", fails: "certificate for 127.0.0.1"},
	{db: verified, reaches: "TLS"},
	{db: verified + "host=else.test", fails: "not else.test"},
	{db: verified + "sslrootcert=$DIR/stranger.crt", fails: "unknown authority"},
	{db: "sslmode=verify-ca sslrootcert=$DIR/ca.crt", reaches: "TLS"},
	{db: "sslmode=verify-ca", env: "HOME=$DIR/trusting-home", reaches: "TLS", since: 15},
	{db: "user=tina", env: "HOME=$DIR/distrusting-home", fails: "unknown authority", since: 15},
	{db: "sslmode=verify-full", fails: "x509"},
	{db: "sslmode=verify-ca", fails: "sslrootcert"},
	{db: "sslmode=require sslrootcert=$DIR/stranger.crt", fails: "unknown authority"},
	{db: "sslrootcert=$DIR/stranger.crt", reaches: "plain"},
	{db: "sslrootcert=$DIR/stranger.crt user=tina", fails: "unknown authority"},
	{db: "sslrootcert=$DIR/stranger.crt user=tina sslmode=allow", fails: "unknown authority"},
	{db: "sslrootcert=$DIR/ca.crt", reaches: "TLS"},
	{db: "sslmode=verify-ca", host: "$DIR", reaches: "socket"},
	{db: "sslmode=require sslrootcert=$DIR/none", fails: "CA file", stricter: true},
	{db: "host=db.test hostaddr=127.0.0.1 sslrootcert=system", fails: "unknown authority", since: 16},
	{env: "PGREQUIRESSL=1 PGPORT=$B", fails: "server refused"},
	{env: "PGREQUIRESSL=1 PGSSLMODE=disable", reaches: "plain"},
	{db: "requiressl=1 port=$B", fails: "server refused"},
	{db: "ssl_min_protocol_version=TLSv1.3", reaches: "TLSv1.3"},
	{env: "PGSSLMAXPROTOCOLVERSION=TLSv1.2", reaches: "TLSv1.2"},
	{env: "PGSSLMINPROTOCOLVERSION=TLSv1.3 PGSSLMAXPROTOCOLVERSION=TLSv1.2", fails: "minimum exceeds maximum"},
	{db: "ssl_min_protocol_version=1.3", fails: "ssl_min_protocol_version"},
	{db: verified + "sslcrl=$DIR/good.crl", reaches: "TLS"},
	{db: verified + "sslcrl=$DIR/revoked.crl", fails: "is revoked"},
	{db: verified + "sslcrl=$DIR/expired.crl", fails: "no current revocation list"},
	{db: verified, env: "PGSSLCRL=$DIR/stranger.crl", fails: "no current revocation list"},
	{db: verified, env: "HOME=$DIR/revoking-home", fails: "is revoked", since: 15},
	{db: verified + "sslcrldir=$DIR/good-lists", reaches: "TLS"},
	{db: verified, env: "PGSSLCRLDIR=$DIR/revoked-lists", fails: "is revoked"},
	{db: verified + "sslcrl=$DIR/good-v1.crl", reaches: "TLS"},
	{db: verified + "sslcrl=$DIR/revoked-v1.crl", fails: "is revoked"},
	{db: verified + "sslcrl=$DIR/none", fails: "cannot use sslcrl", stricter: true},
	{db: "sslmode=require sslcrl=$DIR/none", reaches: "TLS"},
	{db: verified + "sslcrl=$DIR/ca.key", fails: "no revocation list", stricter: true},
	{db: verified + "sslcrldir=$DIR/none", fails: "sslcrldir"},
	{db: "sslmode=require sslcrl=$DIR/revoked.crl", reaches: "TLS"},
	{db: "sslmode=require sslrootcert=$DIR/ca.crt sslcrl=$DIR/revoked.crl", fails: "is revoked"},
	{db: "sslrootcert=$DIR/ca.crt sslcrl=$DIR/revoked.crl", reaches: "plain"},
	{db: "user=carol sslcert=$DIR/carol.crt sslkey=$DIR/carol.key", reaches: "a shop carol TLS"},
	{db: "sslcertmode=require", fails: "sslcertmode", since: 16},
	{db: "sslnegotiation=direct sslmode=require", reaches: "TLS", since: 17},
	{db: "sslnegotiation=Direct", fails: "sslnegotiation"},

	// Other demands.
	{env: "PGREQUIREPEER=$OWNER", host: "$DIR", reaches: "socket"},
	{env: "PGREQUIREPEER=somebody", host: "$DIR", fails: "requirepeer"},
	{db: "requirepeer=somebody", reaches: "TLS"},
	{env: "PGCHANNELBINDING=require", reaches: "TLS"},
	{db: "channel_binding=require sslmode=disable", fails: "channel"},
	{db: "channel_binding=require user=trusted", fails: "channel"},
	{env: "PGREQUIREAUTH=scram-sha-256", reaches: "alice", since: 16},
	{db: "require_auth=scram-sha-256 user=trusted", fails: "require_auth"},
	{env: "PGGSSENCMODE=require", fails: "gssencmode"},
	{db: "min_protocol_version=3.2", reaches: "a shop", since: 18},
	{db: "replication=database", fails: "replication", stricter: true},
	{db: "oauth_issuer=x", fails: "oauth_issuer", stricter: true},
	{db: "oauth_ca_file=x", fails: "oauth_ca_file", stricter: true},
	{db: "scram_client_key=x", fails: "scram_client_key", stricter: true},
	{db: "sslkeylogfile=$DIR/keys", fails: "sslkeylogfile", stricter: true},

	// Keys that change nothing that a query can see.
	{db: "keepalives=1 keepalives_idle=30 keepalives_interval=5 keepalives_count=3 tcp_user_timeout=9000 connect_timeout=30", reaches: "a shop"},
	{db: "keepalives=0 fallback_application_name=x sslcompression=0 sslsni=0 gssencmode=prefer krbsrvname=x gsslib=gssapi replication=off", reaches: "a shop"},
	{db: "gssdelegation=0", env: "PGGSSDELEGATION=1 PGKRBSRVNAME=x PGSSLCOMPRESSION=0 PGCLIENTENCODING=auto", reaches: "a shop", since: 16},
	{env: "PGGSSLIB=gssapi PGOAUTHCAFILE=$DIR/ca.crt PGGSSENCMODE=prefer", reaches: "a shop"},
	{db: "sslsni=true", reaches: "a shop alice TLS"},
	{db: "keepalives_idle=soon", fails: "keepalives_idle"},
}

func TestConnectsAsPsqlDoes(t *testing.T) {
	pgtest.Slow(t)
	psql := filepath.Join(pgserver.BinDir(), "psql")
	banner, err := exec.CommandContext(t.Context(), psql, "--version").Output()
	if err != nil {
		t.Fatalf("this test needs psql (apt-get install postgresql): %v", err)
	}
	version, err := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(string(banner)))
	check(t, err)

	s := newSite(t)
	s.write("home/.pg_service.conf", s.expand("[shop]\nport=$B\ndbname=shop\n[secure] # a comment\nssl_max_protocol_version=TLSv1.2\n"+
		"[keys-twice]\ndbname=other\nuser=tina\npassword=pw\nssl_max_protocol_version=TLSv1.2\n"+
		"dbname=shop\nuser=alice\npassword=wrong\nssl_max_protocol_version=TLSv1.3\n"+
		"[twice]\ndbname=other\n[twice]\ndbname=shop\n[twice-with-more]\ndbname=shop\n[twice-with-more]\nport=$B\n"+
		"[malformed]\nsslmode\n[nested]\nservice=shop\n"+
		"[revoked]\n# keys that pgx lacks\nkeepalives_idle=30\nsslmode=verify-ca\nsslrootcert=$DIR/ca.crt\nsslcrl=$DIR/revoked.crl\n"), 0o600)
	s.write("etc/pg_service.conf", "[system]\ndbname=other\n", 0o600)
	for home, root := range map[string]string{"trusting-home": "ca.crt", "distrusting-home": "stranger.crt"} {
		text, err := os.ReadFile(filepath.Join(s.dir, root))
		check(t, err)
		s.write(home+"/.postgresql/root.crt", string(text), 0o600)
	}
	for _, c := range connCases {
		if c.since > version {
			continue // the servers are as old as psql, and so may lack the feature too
		}
		t.Run(strings.Join([]string{c.db, c.env, c.host, c.port, c.user}, ","), func(t *testing.T) {
			if version < 15 { // that psql ignores HOME
				c.env = "PGPASSFILE=$DIR/home/.pgpass PGSERVICEFILE=$DIR/home/.pg_service.conf " + c.env
			}
			s.setEnv(t, c.env)
			s.write("home/.pgpass", s.expand(c.passfile)+"\n", 0o600)
			opts := Options{Database: s.expand(c.db), Host: s.expand(c.host), Port: s.expand(c.port), User: c.user}
			want, psqlErr := askPsql(t, psql, opts)
			if !c.stricter && (psqlErr != nil) != (c.fails != "") || psqlErr == nil && !strings.Contains(want, c.reaches) {
				t.Fatalf("the case is wrong about psql, which gives %q, %v", want, psqlErr)
			}
			opts.Taken = TakeVariables()
			for _, opts.PQ = range []bool{false, true} {
				if got, err := ask(t, opts, whereAmI); c.fails != "" {
					pgtest.Fails(t, err, c.fails)
				} else if err != nil || got != want {
					t.Errorf("with PQ %v: got %q, %v; psql gives %q", opts.PQ, got, err, want)
				}
			}
		})
	}

	t.Run("the default revocation list is not for the system's authorities", func(t *testing.T) {
		s.setEnv(t, "HOME=$DIR/broken-home")
		s.write("broken-home/.postgresql/root.crl", "not a list", 0o600)
		_, err := ask(t, Options{Database: s.expand(verified)}, "SELECT 1")
		pgtest.Fails(t, err, "root.crl")
		for _, db := range []string{"sslrootcert=system", "sslrootcert=system sslmode=disable", "sslmode=verify-full"} {
			_, err = ask(t, Options{Database: "host=db.test hostaddr=127.0.0.1 " + db}, "SELECT 1")
			pgtest.Fails(t, err, "unknown authority")
		}
	})

	t.Run("other keys are settings for the server", func(t *testing.T) {
		s.setEnv(t, "PGOPTIONS=-cwork_mem=5MB PGTZ=Asia/Tokyo PGGEQO=off")
		const query = `SELECT concat_ws('|', current_setting('app.note'), current_setting('work_mem'), current_setting('geqo'),
			current_setting('TimeZone'), current_setting('DateStyle'))`
		for _, db := range []string{
			`app.note='a -c work_mem=1MB \\ \'' GEQO=on TimeZone=UTC DateStyle='ISO, YMD'`,
			`postgres://?app.note=a%20-c%20work_mem%3D1MB%20%5C%20'&GEQO=on&TimeZone=UTC&DateStyle=ISO,YMD`,
		} {
			for _, pq := range []bool{false, true} {
				got, err := ask(t, Options{Database: db, PQ: pq}, query)
				check(t, err)
				pgtest.Equal(t, db, got, `a -c work_mem=1MB \ '|5MB|on|UTC|ISO, YMD`)
			}
		}
		_, err := ask(t, Options{Database: "sslmod=require"}, query)
		pgtest.Fails(t, err, `"sslmod"`)
		_, err = ask(t, Options{Database: "User=trusted"}, query)
		pgtest.Fails(t, err, `"User"`)
		_, err = ask(t, Options{Database: "postgres://?app.note=a%00user%00trusted"}, query)
		pgtest.Fails(t, err, "zero byte")

		// A script's RESET goes back to the value from the login.
		got, err := ask(t, Options{Database: "DateStyle=German channel_binding=require"}, "SELECT reset_val FROM pg_settings WHERE name = 'DateStyle'")
		check(t, err)
		pgtest.Equal(t, "the value for RESET", got, "German, DMY")
	})

	t.Run("all connections go to the first one's host", func(t *testing.T) {
		s.setEnv(t, "PGSSLCRL=$DIR/good.crl")
		db, err := Open(t.Context(), Options{Database: s.expand("host=127.0.0.1,127.0.0.1,$DIR port=$A,$B,$A load_balance_hosts=random"), Taken: TakeVariables()})
		check(t, err)
		pgtest.Keep(t, db.Pool)
		first := pgtest.Value[string](t, pgtest.Conn(t, db.Pool), whereAmI)
		for range 6 {
			pgtest.Equal(t, "place", pgtest.Value[string](t, pgtest.Conn(t, db.Pool), whereAmI), first)
		}
	})

	t.Run("the password file is read whatever its permissions", func(t *testing.T) {
		s.setEnv(t, "PGPASSWORD PGPASSFILE=$DIR/mounted")
		s.write("mounted", "localhost:*:*:*:pw\n", 0o644)
		_, err := ask(t, Options{Host: s.dir}, "SELECT 1")
		check(t, err)
	})

	t.Run("DATABASE_URL must agree with the variables", func(t *testing.T) {
		const url = " DATABASE_URL=postgres://alice@127.0.0.1:$A/other"
		for env, want := range map[string]string{
			url:                                                `DATABASE_URL gives dbname "other", but PGDATABASE gives "shop"`,
			"PGDATABASE PGSERVICE=shop" + url:                  `DATABASE_URL gives dbname "other", but PGSERVICE=shop gives "shop"`,
			"PGDATABASE PGSERVICE=secure" + url:                `but PGSERVICE=secure gives ""`,
			"PGDATABASE PGHOST=$DIR" + url:                     "but PGHOST gives",
			"PGDATABASE PGPORT=$B" + url:                       "but PGPORT gives",
			"PGDATABASE PGUSER=tina" + url:                     "but PGUSER gives",
			"DATABASE_URL=service=twice":                       "but PGDATABASE gives",
			"DATABASE_URL=postgres://127.0.0.1:$A/hunter2@h/d": "seems to hold a password",
		} {
			s.setEnv(t, env)
			_, err := ask(t, Options{}, whereAmI)
			pgtest.Fails(t, err, want)
		}
		for _, env := range []string{"PGDATABASE=other" + url, "PGDATABASE PGHOST PGPORT PGUSER" + url, "PGSERVICE=twice" + url} {
			s.setEnv(t, env)
			got, err := ask(t, Options{}, "SELECT current_database()")
			check(t, err)
			pgtest.Equal(t, env, got, "other")
		}
	})

	t.Run("the environment does not fill in what the string leaves empty", func(t *testing.T) {
		for _, env := range []string{"", "PGDATABASE PGSERVICE=twice"} {
			s.setEnv(t, env)
			for _, db := range []string{
				"dbname=", "dbname='' user=alice", "service=", "dbname=shop port=", "postgres://127.0.0.1/", "postgres://127.0.0.1:$A/?sslmode=require",
				"postgres://127.0.0.1:/shop", "postgres://127.0.0.1?dbname=",
			} {
				_, err := Open(t.Context(), Options{Database: s.expand(db)})
				pgtest.Fails(t, err, "has an empty")
			}
		}
	})

	t.Run("a failure is told once, with its place", func(t *testing.T) {
		s.setEnv(t, "")
		_, err := ask(t, Options{Database: s.expand("host=$DIR/none,db.test hostaddr=,127.0.0.1 password=wrong")}, "SELECT 1")
		pgtest.Fails(t, err, s.expand("cannot connect to $DIR/none/.s.PGSQL.$A as alice: "))
		pgtest.Fails(t, err, s.expand("\ncannot connect to db.test (127.0.0.1:$A) as alice: "))
		pgtest.Equal(t, "lines", strings.Count(err.Error(), "\n")+1, 2)
	})

	t.Run("a TLS file that cannot be used is a mistake in the settings", func(t *testing.T) {
		s.setEnv(t, "")
		for _, db := range []string{"sslrootcert=$DIR/none", "sslmode=verify-ca", "sslcert=$DIR/carol.crt", verified + "sslcrl=$DIR/none"} {
			_, err := ask(t, Options{Database: s.expand(db)}, "SELECT 1")
			pgtest.Wraps(t, db, err, ErrTLSFiles)
		}
	})

	t.Run("the password is asked for once", func(t *testing.T) {
		s.setEnv(t, "PGPASSWORD")
		s.write("home/.pgpass", "", 0o600)
		for _, pq := range []bool{false, true} {
			asked := ""
			db, err := Open(t.Context(), Options{PQ: pq, AskPassword: func(_ context.Context, user string) (string, error) {
				asked += user
				return "pw", nil
			}})
			check(t, err)
			pgtest.Keep(t, db.Pool)
			pgtest.Conn(t, db.Pool)
			pgtest.Conn(t, db.Pool)
			pgtest.Equal(t, "asked for", asked, "alice")
		}
	})

	t.Run("a misplaced password is not quoted", func(t *testing.T) {
		s.setEnv(t, "")
		for _, db := range []string{
			"user=u;Pwd=hunter2", "dbname=postgres://u:" + strings.Repeat("hunter2", 20) + "@h/d", "password=a hunter2 b=c",
			"password=a hunter2", "password='a hunter2", "password='a' hunter2'",
			"postgres://u:x@hunter2@127.0.0.1/d", "postgres://127.0.0.1:$A/hunter2@h/d", "postgres://u:hunter2%zz@127.0.0.1",
		} {
			if _, err := ask(t, Options{Database: s.expand(db)}, "SELECT 1"); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: got error %v", db, err)
			}
		}
	})
}

func (s *site) setEnv(t *testing.T, changes string) {
	var names []string
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") || name == "DATABASE_URL" {
			names = append(names, name)
		}
	}
	for _, variable := range append(names, strings.Fields(s.expand(baseEnv+" "+changes))...) {
		name, value, set := strings.Cut(variable, "=")
		t.Setenv(name, value)
		if !set {
			check(t, os.Unsetenv(name))
		}
	}
}

func askPsql(t *testing.T, psql string, opts Options) (string, error) {
	args := []string{"-XAtw", "-c", whereAmI}
	for flag, value := range map[string]string{"-d": opts.Database, "-h": opts.Host, "-p": opts.Port, "-U": opts.User} {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	out, err := exec.CommandContext(t.Context(), psql, args...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func ask(t *testing.T, opts Options, query string) (answer string, err error) {
	db, err := Open(t.Context(), opts)
	if err != nil {
		return "", err
	}
	defer db.Pool.Close()
	err = db.Pool.QueryRowContext(t.Context(), query).Scan(&answer)
	return answer, err
}
