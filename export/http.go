package export

import (
	"cmp"
	"context"
	"crypto/tls"
	"mime"
	"net"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/pgtext/pgtext/internal/format"
)

// Download answers r with the result of a query, as a file for the browser to save under filename.
// It streams, and a client that leaves cancels the query.
//
// If it fails with Stats.Bytes at 0, it has not touched w, and the caller answers with a status of its choice.
// If it fails later, it has aborted the response, so that no client takes a cut-off file for a whole one.
// Where w offers no way to do that, as behind middleware that has no Unwrap method, it panics with
// [http.ErrAbortHandler], which makes the server do it.
func Download(w http.ResponseWriter, r *http.Request, filename string, db Queryer, opts Options, query string, args ...any) (Stats, error) {
	d := &download{ctx: r.Context(), w: w, filename: filename}
	stats, err := Query(r.Context(), d, db, opts, query, args...)
	if err == nil {
		d.start() // for an empty file
	} else if d.started {
		abort(w, r)
	}
	return stats, err
}

var longAgo = time.Unix(1, 0)

// A download sets the headers at the first write, so that an error page is not offered as the file.
type download struct {
	ctx      context.Context
	w        http.ResponseWriter
	filename string
	traits   format.Traits
	started  bool
}

// Declare implements output.Declarer.
func (d *download) Declare(traits format.Traits) (utf8 bool) {
	d.traits = traits
	return true
}

func (d *download) Write(p []byte) (int, error) {
	d.start()
	// A client that has stopped reading would hold the write past the end of the context.
	freed := make(chan struct{})
	stop := context.AfterFunc(d.ctx, func() {
		defer close(freed)
		_ = http.NewResponseController(d.w).SetWriteDeadline(longAgo) // not every writer can
	})
	defer func() {
		if !stop() {
			<-freed // w must not be used once the handler has returned
		}
	}()
	return d.w.Write(p)
}

func (d *download) start() {
	if d.started {
		return
	}
	d.started = true
	h := d.w.Header()
	h.Set("Content-Type", d.traits.ContentType)
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": safeFilename(d.filename)}))
	h.Set("X-Content-Type-Options", "nosniff")
}

// safeFilename replaces what would name a folder, end a header or disguise the extension.
func safeFilename(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '/' || r == '\\' || r == unicode.ReplacementChar || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '_'
		}
		return r
	}, name)
	return cmp.Or(strings.Trim(name, ". "), "export")
}

// abort prefers not to panic, so that the caller can log the error and recovering middleware cannot finish the response.
func abort(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	if conn, _, err := control.Hijack(); err == nil {
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn() // no close_notify, which would vouch for the end
		}
		if tcp, ok := conn.(*net.TCPConn); ok && !r.ProtoAtLeast(1, 1) {
			_ = tcp.SetLinger(0) // HTTP/1.0 has no chunks, so only a reset tells a cut from the end
		}
		_ = conn.Close()
		return
	}
	if control.SetWriteDeadline(longAgo) != nil { // resets an HTTP/2 stream
		panic(http.ErrAbortHandler)
	}
}
