package connect

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// newDialer honours the keepalives keys. pgx applies connect_timeout through the context.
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
	return &net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(numbers["keepalives_idle"]) * time.Second,
		Interval: time.Duration(numbers["keepalives_interval"]) * time.Second,
		Count:    numbers["keepalives_count"],
	}}, nil
}

// dial opens a socket, for a session or a cancel request, that lasts no longer than Options.Hurry.
func (c *connector) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(c.opts.Hurry, cancel)
	defer stop()
	conn, err := c.dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c.opts.Hurry, func() { _ = conn.Close() }) // it may be closed already
	return conn, nil
}

// checkPeer fails if the process at the other end of a socket does not run as the user in requirepeer.
func (k keys) checkPeer(conn net.Conn) error {
	want := k["requirepeer"]
	socket, ok := conn.(*net.UnixConn)
	if want == "" || !ok {
		return nil
	}
	peer, err := peerOf(socket)
	if err != nil {
		return fmt.Errorf("cannot check requirepeer: %w", err)
	}
	if peer.Username != want {
		return fmt.Errorf("requirepeer asks for %q, but the server runs as %q", want, peer.Username)
	}
	return nil
}
