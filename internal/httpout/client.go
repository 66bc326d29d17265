package httpout

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"reflect"
	"time"
)

var longAgo = time.Unix(1, 0)

// send writes to the client.
func (res *Response) send(p []byte) (int, error) {
	res.start()
	// A client that has stopped reading would hold the write past the end of the context.
	for _, ctx := range []context.Context{res.r.Context(), res.exportCtx} {
		freed := make(chan struct{})
		stop := context.AfterFunc(ctx, func() {
			defer close(freed)
			failWrites(res.w)
		})
		defer func() {
			if !stop() {
				<-freed // w must not be used once the handler has returned
			}
		}()
	}
	n, err := res.w.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return n, err
}

// failWrites ends a write that is waiting, and fails later ones. A handler cannot return while one waits, so this looks
// behind middleware that embeds the ResponseWriter and has no Unwrap method, as much of it does.
func failWrites(w http.ResponseWriter) {
	for w != nil {
		if err := http.NewResponseController(w).SetWriteDeadline(longAgo); err == nil {
			return
		}
		outer := reflect.Indirect(reflect.ValueOf(w))
		if outer.Kind() != reflect.Struct || !outer.FieldByName("ResponseWriter").IsValid() {
			return
		}
		w, _ = reflect.TypeAssert[http.ResponseWriter](outer.FieldByName("ResponseWriter"))
	}
}

// abort makes the transfer fail, and reports whether it could. That is better than a panic: the caller can log the
// error, and middleware that recovers panics cannot finish the response.
func (res *Response) abort() bool {
	failWrites(res.w) // Hijack would wait to send what is buffered
	control := http.NewResponseController(res.w)
	conn, _, err := control.Hijack()
	if err != nil {
		return control.SetWriteDeadline(longAgo) == nil // resets an HTTP/2 stream
	}
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // closing the TLS connection would tell the client that the end is the proper one
	}
	if tcp, ok := conn.(*net.TCPConn); ok && res.spool != nil {
		_ = tcp.SetLinger(0) // a reset shows the cut even if middleware has dropped the length
	}
	_ = conn.Close()
	return true
}
