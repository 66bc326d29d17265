//go:build !linux

package pgxwire

import (
	"io"
	"net"
)

// paced returns conn itself. Pausing between reads has been measured only on Linux.
func paced(conn net.Conn) io.Reader { return conn }
