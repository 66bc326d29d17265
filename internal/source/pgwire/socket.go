package pgwire

import "net"

// SocketOf returns the connection that is under any tls.Conn, and under any other wrapper that gives its connection in
// the same way.
func SocketOf(conn net.Conn) net.Conn {
	if wrapper, ok := conn.(interface{ NetConn() net.Conn }); ok {
		return SocketOf(wrapper.NetConn())
	}
	return conn
}
