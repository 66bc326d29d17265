package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/user"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var errUnreachable = errors.New("cannot reach the server")

// dialFunc honours the keepalives keys and requirepeer. pgx applies connect_timeout through the context.
func dialFunc(h host, k keys) (pgconn.DialFunc, error) {
	dialer, err := newDialer(k)
	if err != nil {
		return nil, err
	}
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
	}, nil
}

func newDialer(k keys) (*net.Dialer, error) {
	numbers := map[string]int{"keepalives": 1}
	for _, key := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if k[key] == "" {
			continue
		}
		n, err := strconv.Atoi(strings.TrimSpace(k[key]))
		if err != nil {
			return nil, fmt.Errorf("%s must be a whole number", key)
		}
		numbers[key] = n
	}
	if numbers["keepalives"] == 0 {
		return &net.Dialer{KeepAlive: -1}, nil
	}
	return &net.Dialer{KeepAliveConfig: net.KeepAliveConfig{
		Enable:   true,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}, nil
}

// checkPeer fails unless the process at the other end of the socket runs as the wanted user.
func checkPeer(socket *net.UnixConn, want string) error {
	uid, err := peerUID(socket)
	if err != nil {
		return fmt.Errorf("cannot check requirepeer: %w", err)
	}
	peer, err := user.LookupId(strconv.FormatUint(uint64(uid), 10))
	if err != nil {
		return fmt.Errorf("cannot check requirepeer: %w", err)
	}
	if peer.Username != want {
		return fmt.Errorf("requirepeer asks for %q, but the server runs as %q", want, peer.Username)
	}
	return nil
}
