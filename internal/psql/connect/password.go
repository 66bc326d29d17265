package connect

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/jackc/pgpassfile"
	"github.com/jackc/pgx/v5/pgconn"
)

// findPassword looks a host up in the password file. A socket is looked up by its folder and as localhost.
//
// pgx could do this too, but would not tell that it has found none, which decides whether to ask for one. It would
// also pass over a file that others can read, as those that a container mounts often are.
func findPassword(k keys, info pgconn.ConnectionInfo) string {
	file, err := pgpassfile.ReadPassfile(cmp.Or(k["passfile"], userFile(".pgpass", "pgpass.conf")))
	if err != nil {
		return "" // as in libpq, a file that cannot be read holds no passwords
	}
	find := func(host string) string {
		return file.FindPassword(host, strconv.Itoa(int(info.Port)), info.Database, info.User)
	}
	switch {
	case !isSocket(info.Host):
		return find(info.Host)
	case k["host"] == "": // libpq knows its default folder only as localhost
		return cmp.Or(find("localhost"), find(info.Host))
	}
	return cmp.Or(find(info.Host), find("localhost"))
}

// namedHosts returns the key host with each missing name replaced by its hostaddr. libpq looks such a host's password
// up by its address, which pgx does not tell findPassword.
func namedHosts(k keys) string {
	if k["host"] == "" {
		return k["hostaddr"]
	}
	names := strings.Split(k["host"], ",")
	addresses := strings.Split(k["hostaddr"], ",")
	for i := range min(len(names), len(addresses)) {
		names[i] = cmp.Or(names[i], addresses[i])
	}
	return strings.Join(names, ",")
}

// isSocket reports whether a host is a socket's folder, or with @ its place in Linux's abstract namespace.
func isSocket(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	return network == "unix" || strings.HasPrefix(host, "@")
}
