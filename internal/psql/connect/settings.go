package connect

import (
	"context"
	"errors"
	"net"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// settings are what a connection string, the service file and the environment come to.
type settings struct {
	keys       keys
	connString string // for pgx, with only the keys that it takes
	dialer     *net.Dialer
	server     serverSettings
	misplaced  bool // a value that errors would quote seems to hold a password
}

func readSettings(given string, opts Options) (*settings, error) {
	k, withService, err := readKeys(given, opts.Taken)
	if err != nil {
		return nil, err
	}
	s := &settings{keys: k, misplaced: hasMisplacedPassword(given, k)}
	s.dialer, err = newDialer(k)
	if err != nil {
		return nil, err
	}

	// pgx refuses every key but its own, so the others are taken out. What is malformed stays, for pgx to refuse.
	connString, taken := dsn.Take(withService, func(key string) bool {
		_, wellFormed := k[key]
		return wellFormed && key != "" && !slices.Contains(pgxKeys, key)
	})
	taken = slices.DeleteFunc(taken, func(setting dsn.Setting) bool { return !isServerSetting(setting.Key) })
	s.server, err = readServerSettings(taken, k, opts)
	if err != nil {
		return nil, err
	}

	overrides := []dsn.Setting{
		{Key: "service", Value: ""}, // its keys are in the string already
		{Key: "gssencmode", Value: "disable"},
		{Key: "gssdelegation", Value: "0"},
		{Key: "sslcompression", Value: "0"},
	}
	if k["hostaddr"] != "" {
		overrides = append(overrides, dsn.Setting{Key: "host", Value: namedHosts(k)})
	}
	for _, setting := range slices.Concat(overrides, s.server.pgxKeys, tlsOverrides(k)) {
		connString = dsn.With(connString, setting.Key, setting.Value)
	}
	s.connString = connString

	if err := checkConnString(connString); err != nil {
		return nil, parseError(withService, err)
	}
	if opts.fromURLVariable() {
		err = k.checkAgainstEnvironment()
	} else {
		err = checkBlanks(given)
	}
	return s, s.withoutMisplacedPassword(err)
}

// checkConnString has pgx judge the settings. It does that only when it connects, so it is stopped at the network.
func checkConnString(connString string) error {
	errStopped := errors.New("stopped before connecting")
	var opts pgx.ConnectOptions2
	opts.LookupFunc = func(context.Context, string) ([]string, error) { return nil, errStopped }
	opts.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, errStopped }

	_, err := pgx.Connect2(context.Background(), connString, opts)
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// pinnedTo returns a connection string that leads only to the address that a connection has reached.
func (s *settings) pinnedTo(reached pgconn.ConnectionInfo) string {
	address := ""
	if reached.Network == "tcp" {
		address, _, _ = net.SplitHostPort(reached.Address) // pgx has joined it
	}
	connString := dsn.With(s.connString, "host", reached.Host)
	connString = dsn.With(connString, "hostaddr", address)
	connString = dsn.With(connString, "port", strconv.Itoa(int(reached.Port)))
	if s.keys["target_session_attrs"] == "prefer-standby" { // or else each connection to a primary would log in twice
		connString = dsn.With(connString, "target_session_attrs", "any")
	}
	return connString
}
