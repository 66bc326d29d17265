package pgwire

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"syscall"
	"testing"
	"time"
)

// loopback returns a paced reader that is past its first, unpaced bytes, and the other end of its socket.
func loopback(t *testing.T) (*pacer, net.Conn) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	p, ok := Paced(client, tls.Client(tls.Client(client, nil), nil)).(*pacer)
	if !ok {
		t.Fatal("a TCP connection inside two wrappers is not paced")
	}
	p.unpaced = 0
	_ = client.SetReadDeadline(time.Now().Add(time.Minute)) // so that a lost wake-up fails the test
	return p, server
}

// Were the low-water mark left high, this read and each later query on the connection would wait for ever.
func TestFewBytesWakeTheReaderAfterAPause(t *testing.T) {
	p, server := loopback(t)
	for delay := time.Duration(0); delay < 3*longestPause; delay += longestPause / 10 { // before, in and after the pause
		time.AfterFunc(delay, func() { _, _ = server.Write([]byte("end")) })
		got := make([]byte, 3)
		if _, err := io.ReadFull(p, got); err != nil || !bytes.Equal(got, []byte("end")) {
			t.Fatalf("got %q and %v", got, err)
		}
	}
	var mark int
	_ = p.socket.Control(func(fd uintptr) { mark, _ = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT) })
	if mark != 1 {
		t.Errorf("the low-water mark is %d", mark)
	}
}

func TestPacerSeesTheBytesThatWait(t *testing.T) {
	p, server := loopback(t)
	if _, err := server.Write(make([]byte, 101)); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if waiting := p.bytesWaiting(); waiting != 100 {
		t.Errorf("got %d bytes, want 100", waiting)
	}
}

func TestPauseAllocatesNothing(t *testing.T) {
	p, _ := loopback(t)
	p.letGather()
	if allocations := testing.AllocsPerRun(20, p.letGather); allocations > 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
