package pgxwire

import (
	"crypto/tls"
	"io"
	"net"
	"syscall"
	"time"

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
	pause   time.Duration

	measure func(fd uintptr) // sets waiting; it is made once, so that a read does not allocate
	waiting int
}

const (
	// The pause follows the server's speed, between these. Go's own timers cannot sleep for less than a millisecond.
	shortestPause = 250 * time.Microsecond
	longestPause  = time.Millisecond

	nearlyEmpty = 16 << 10
	// enough is what should gather in a pause. A socket usually holds four times as much, or more.
	enough = 48 << 10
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
			p := &pacer{conn: conn, socket: socket, unpaced: smallResult, pause: shortestPause}
			p.measure = func(fd uintptr) { p.waiting, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) }
			return p
		}
	}
	return conn
}

func (p *pacer) Read(b []byte) (int, error) {
	if p.unpaced == 0 && p.bytesWaiting() <= nearlyEmpty {
		p.letGather()
	}
	n, err := p.conn.Read(b)
	p.unpaced = max(0, p.unpaced-n)
	return n, err
}

func (p *pacer) letGather() {
	pause := unix.NsecToTimespec(p.pause.Nanoseconds())
	_ = unix.Nanosleep(&pause, nil) // a signal only makes it shorter
	switch gathered := p.bytesWaiting(); {
	case gathered < enough:
		p.pause = min(2*p.pause, longestPause)
	case gathered <= 2*enough:
	case p.pause > shortestPause:
		p.pause /= 2
	default:
		p.unpaced = fastStretch
	}
}

// bytesWaiting ignores errors, since the read that follows reports a broken socket.
func (p *pacer) bytesWaiting() int {
	_ = p.socket.Control(p.measure)
	return p.waiting
}
