package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"strings"

	"github.com/jackc/pgpassfile"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A host is one entry of the lists in the keys host, hostaddr and port. Any of its parts may be empty.
type host struct{ name, address, port string }

func (k keys) hosts() ([]host, error) {
	names, addresses, ports := strings.Split(k["host"], ","), strings.Split(k["hostaddr"], ","), strings.Split(k["port"], ",")
	switch {
	case k["host"] == "":
		names = make([]string, len(addresses))
	case k["hostaddr"] == "":
		addresses = make([]string, len(names))
	case len(names) != len(addresses):
		return nil, fmt.Errorf("host lists %d names, but hostaddr lists %d addresses", len(names), len(addresses))
	}
	if len(ports) > 1 && len(ports) != len(names) {
		return nil, fmt.Errorf("port lists %d numbers for %d hosts", len(ports), len(names))
	}
	hosts := make([]host, len(names))
	for i := range hosts {
		h := host{names[i], addresses[i], ports[i%len(ports)]}
		if _, err := netip.ParseAddr(h.address); h.address != "" && err != nil {
			return nil, errors.New("hostaddr must be a numeric address: put a name in host")
		}
		if !h.isSocket() && strings.Contains(h.name, "@") { // an error from the resolver would quote the password's end
			return nil, errors.New("the host's name has an @ in it: in a URL, write that character as %40 in the user and the password")
		}
		hosts[i] = h
	}
	return hosts, nil
}

// isSocket reports whether the name is a socket's folder, or with @ its place in Linux's abstract namespace.
func (h host) isSocket() bool {
	network, _ := pgconn.NetworkAddress(h.name, 0)
	return network == "unix" || strings.HasPrefix(h.name, "@")
}

// forPgx returns the host key for pgx, which chooses from it between a socket and TCP with TLS.
func (h host) forPgx() string {
	switch {
	case h.address != "" && (h.name == "" || h.isSocket()):
		return h.address
	case strings.HasPrefix(h.name, "@"):
		return "/" + h.name // the dialer takes the slash off again
	}
	return h.name
}

// A target is a host with all that it takes to log in there.
type target struct {
	name   string // for messages
	config *pgx.ConnConfig
}

var errWrongKind = errors.New("target_session_attrs is not met")

// newTarget completes pgx's settings for one host.
func newTarget(config *pgx.ConnConfig, h host, k keys) (t *target, err error) {
	t = &target{cmp.Or(h.name, config.Host), config}
	config.Database = cmp.Or(config.Database, config.User)
	if config.Password == "" {
		config.Password = findPassword(cmp.Or(k["passfile"], userFile(".pgpass", "pgpass.conf")), t, h)
	}
	if h.address != "" {
		config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{h.address}, nil }
	}
	if k["target_session_attrs"] == "prefer-standby" {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsStandby // inOrder adds the second choices
	}
	if validate := config.ValidateConnect; validate != nil {
		config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
			if err := validate(ctx, conn); err != nil {
				return fmt.Errorf("%w: %w", errWrongKind, err)
			}
			return nil
		}
	}
	if config.DialFunc, err = dialFunc(h, k); err != nil {
		return nil, err
	}
	return t, tightenTLS(&config.Config, h, k)
}

// findPassword looks a socket up by its folder, and then as localhost, which libpq does for its default folder.
func findPassword(passfile string, t *target, h host) string {
	file, err := pgpassfile.ReadPassfile(passfile)
	if err != nil {
		return "" // as in libpq, a file that cannot be read holds no passwords
	}
	find := func(host string) string {
		return file.FindPassword(host, strconv.Itoa(int(t.config.Port)), t.config.Database, t.config.User)
	}
	if !(host{name: t.name}).isSocket() {
		return find(t.name)
	}
	if h.name == "" {
		return cmp.Or(find("localhost"), find(t.name))
	}
	return cmp.Or(find(t.name), find("localhost"))
}

// inOrder returns the attempts to make, by load_balance_hosts and target_session_attrs.
func inOrder(targets []*target, k keys) []*target {
	if k["load_balance_hosts"] == "random" {
		rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	}
	if k["target_session_attrs"] == "prefer-standby" {
		for _, t := range targets {
			anyKind := &target{t.name, t.config.Copy()}
			anyKind.config.ValidateConnect = nil
			targets = append(targets, anyKind)
		}
	}
	return targets
}
