package pgxwire

import (
	"crypto/tls"
	"io"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// A pacer reads a socket, and lets the bytes of a large result gather first.
//
// The server sends 8 kB at a time. A client that keeps up with it would sleep and wake for each, which costs more than
// encoding those rows, and costs the server too. The pacer pauses only when the socket is nearly empty, and so briefly
// that it does not fill. So the server never waits for it, and only the end of the result can come later, by one pause.
type pacer struct {
	conn   net.Conn
	socket syscall.RawConn
	// unpaced is how many bytes are still to be read without a pause.
	unpaced int

	measure func(fd uintptr) // sets waiting; it is made once, so that a read does not allocate
	waiting int
}

const (
	// pauseNanos is about what the server takes to send 40 kB of rows. Go's own timers cannot sleep under a millisecond.
	pauseNanos  = 250_000
	nearlyEmpty = 8 << 10
	// nearlyFull is half of the least that a socket usually holds.
	nearlyFull = 96 << 10
	// smallResult is read at once, so that a small export is never delayed.
	smallResult = 256 << 10
	// fastStretch is read without a pause when the server has proved too fast for one, as with very large cells.
	fastStretch = 2 << 20
)

// paced returns the reader for one result. It is conn itself if a dialer of the application's hides the socket.
func paced(conn net.Conn) io.Reader {
	inner := conn
	if encrypted, ok := conn.(*tls.Conn); ok {
		inner = encrypted.NetConn()
	}
	if inner, ok := inner.(syscall.Conn); ok {
		if socket, err := inner.SyscallConn(); err == nil {
			p := &pacer{conn: conn, socket: socket, unpaced: smallResult}
			p.measure = func(fd uintptr) { p.waiting, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) }
			return p
		}
	}
	return conn
}

func (p *pacer) Read(b []byte) (int, error) {
	if p.unpaced == 0 && p.bytesWaiting() <= nearlyEmpty {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: pauseNanos}, nil) // a signal only makes it shorter
		if p.bytesWaiting() >= nearlyFull {
			p.unpaced = fastStretch
		}
	}
	n, err := p.conn.Read(b)
	p.unpaced = max(0, p.unpaced-n)
	return n, err
}

// bytesWaiting ignores errors, since the read that follows reports a broken socket.
func (p *pacer) bytesWaiting() int {
	_ = p.socket.Control(p.measure)
	return p.waiting
}
