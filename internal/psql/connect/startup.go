package connect

import (
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
)

// A startupConn adds settings to the startup message, which is the first thing that pgx writes to it.
//
// pgx would take them only in the key options, which many poolers refuse. A SET after the login would not do either:
// behind a pooler it stays on a server connection that other clients get, and RESET undoes it.
type startupConn struct {
	net.Conn
	settings []dsn.Setting // nil once they are sent
}

func (c *startupConn) Write(p []byte) (int, error) {
	if c.settings == nil {
		return c.Conn.Write(p)
	}
	const lengthSize = 4 // Decode wants the message without its length
	var message pgproto3.StartupMessage
	if err := message.Decode(p[min(lengthSize, len(p)):]); err != nil {
		return 0, fmt.Errorf("cannot add the server's settings to the startup message: %w", err)
	}
	for _, setting := range c.settings {
		message.Parameters[setting.Key] = setting.Value
	}
	c.settings = nil
	encoded, err := message.Encode(nil)
	if err != nil {
		return 0, err
	}
	if _, err := c.Conn.Write(encoded); err != nil {
		return 0, err
	}
	return len(p), nil
}

// NetConn returns the connection underneath, as the method of tls.Conn does.
func (c *startupConn) NetConn() net.Conn { return c.Conn }
