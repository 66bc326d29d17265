package pgwire

import (
	"io"
	"net"
	"syscall"
	"time"
	"unsafe"
)

// A pacer reads a socket, and lets the bytes of a large result gather first.
//
// The server sends 8 kB at a time. A client that keeps up with it would sleep and wake for each, which costs more than
// encoding those rows, and costs the server too. The pacer pauses only when the socket is nearly empty, and so briefly
// that it does not fill. So the server never waits for it, and only the end of the result can come later, by one pause.
// Without it a large export takes 10 to 20% longer, and about twice the client's CPU.
type pacer struct {
	input  io.Reader
	socket syscall.RawConn
	// unpaced is how many bytes are still to be read without a pause.
	unpaced int
	pause   time.Duration

	// These set waiting and capacity. They are made once, so that a read does not allocate.
	measureWaiting, measureCapacity func(fd uintptr)
	waiting, capacity               int
}

const (
	// The pause follows the server's speed and the socket's size, between these.
	shortestPause = 250 * time.Microsecond
	longestPause  = time.Millisecond

	nearlyEmpty = 16 << 10
	// quietBytes is more than a server usually sends in the longest pause.
	quietBytes = 512 << 10
	// smallResult is read at once, so that a small export is never delayed.
	smallResult = 256 << 10
	// fastStretch is read without a pause when the server has proved too fast for one, as with very large cells.
	fastStretch = 2 << 20
)

// Paced returns the reader for one result. input is conn, or a buffer that reads it. The result is input itself if a
// dialer of the application's hides the socket.
func Paced(input io.Reader, conn net.Conn) io.Reader {
	conn = SocketOf(conn)
	system, ok := conn.(syscall.Conn)
	if !ok {
		return input
	}
	socket, err := system.SyscallConn()
	if err != nil {
		return input
	}
	limit := syscall.SO_RCVBUF
	if _, ok := conn.(*net.UnixConn); ok {
		limit = syscall.SO_SNDBUF // the sender's is what counts there, and both ends get the system's default
	}
	p := &pacer{input: input, socket: socket, unpaced: smallResult, pause: shortestPause}
	p.measureWaiting = func(fd uintptr) { p.waiting = unreadBytes(fd) }
	p.measureCapacity = func(fd uintptr) { p.capacity, _ = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, limit) }
	return p
}

func (p *pacer) Read(b []byte) (int, error) {
	if p.unpaced == 0 && p.bytesWaiting() <= nearlyEmpty {
		p.letGather()
	}
	n, err := p.input.Read(b)
	p.unpaced = max(0, p.unpaced-n)
	return n, err
}

func (p *pacer) letGather() {
	// Go's poller watches every socket, and wakes a thread for each arrival even if no goroutine is reading.
	// Over TCP a high low-water mark keeps it quiet, and has Linux make the socket large enough for that many bytes.
	_ = p.socket.Control(func(fd uintptr) { setLowWater(fd, quietBytes) })
	sleep(p.pause)
	_ = p.socket.Control(func(fd uintptr) { setLowWater(fd, 1) })

	// A pause should fill one to two fifths of the socket. Up to half of its size may go to the kernel's bookkeeping.
	_ = p.socket.Control(p.measureCapacity)
	enough := p.capacity / 5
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

// unreadBytes returns how many bytes wait in a socket, or 0 if that cannot be told. It does without golang.org/x/sys,
// so that lib/pq's users need no further module.
func unreadBytes(fd uintptr) int {
	var count int32
	_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCINQ, uintptr(unsafe.Pointer(&count)))
	return int(count)
}

// setLowWater sets how many bytes make a socket ready to read. Where that fails, a pause only costs more.
func setLowWater(fd uintptr, bytes int) {
	_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
}

// sleep prefers Go's timers, since the runtime spends much more on a thread that sleeps in a system call. But they
// cannot wait for less than a millisecond.
func sleep(d time.Duration) {
	if d >= time.Millisecond {
		time.Sleep(d)
		return
	}
	pause := syscall.NsecToTimespec(d.Nanoseconds())
	_ = syscall.Nanosleep(&pause, nil) // a signal only makes it shorter
}

// bytesWaiting ignores errors, since the read that follows reports a broken socket.
func (p *pacer) bytesWaiting() int {
	_ = p.socket.Control(p.measureWaiting)
	return p.waiting
}
