package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var errUnreachable = errors.New("cannot reach the server")

// dialFunc honours the keepalives keys and requirepeer. pgx applies connect_timeout through the context.
func dialFunc(h host, k keys) (pgconn.DialFunc, error) {
	var err error
	number := func(key, otherwise string) int {
		n, notNumber := strconv.Atoi(strings.TrimSpace(cmp.Or(k[key], otherwise)))
		if notNumber != nil {
			err = fmt.Errorf("%s must be a whole number", key)
		}
		return n
	}
	dialer := net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   number("keepalives", "1") != 0,
		Idle:     time.Duration(number("keepalives_idle", "0")) * time.Second,
		Interval: time.Duration(number("keepalives_interval", "0")) * time.Second,
		Count:    number("keepalives_count", "0"),
	}}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if strings.HasPrefix(h.name, "@") {
			address = strings.TrimPrefix(address, "/")
		}
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreachable, err)
		}
		if socket, ok := conn.(*net.UnixConn); ok && k["requirepeer"] != "" {
			if err := checkPeer(socket, k["requirepeer"]); err != nil {
				return nil, errors.Join(err, conn.Close())
			}
		}
		return conn, nil
	}, err
}

// checkPeer fails unless the process at the other end of the socket runs as the wanted user.
func checkPeer(socket *net.UnixConn, want string) error {
	peer, err := peerOf(socket)
	if err != nil {
		return fmt.Errorf("cannot check requirepeer: %w", err)
	}
	if peer.Username != want {
		return fmt.Errorf("requirepeer asks for %q, but the server runs as %q", want, peer.Username)
	}
	return nil
}
