//go:build !linux

package pgwire

import (
	"io"
	"net"
)

// Paced returns input itself. Pausing between reads has been measured only on Linux.
func Paced(input io.Reader, _ net.Conn) io.Reader { return input }
