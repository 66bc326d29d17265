// Package httpout sends an export as an HTTP response, which ends whole, untouched or aborted.
package httpout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"

	"github.com/pgtext/pgtext/internal/compress"
	"github.com/pgtext/pgtext/internal/format"
)

// holdBack is how much of a response is kept from the client at first, so that an early error can get an error page.
const holdBack = 64 << 10

// A Response is the writer of one download. On their way to the client its bytes may pass through a compressor, and
// then through a spool: a temporary file that gathers the whole body, so that its length can be sent first.
type Response struct {
	// Filename is the name as the client gets it, or "" for no attachment.
	Filename string
	// ContentType may be set before the first write, by a caller that knows the format.
	ContentType string

	w         http.ResponseWriter
	r         *http.Request
	exportCtx context.Context // of the write that is under way

	held    []byte
	written int64
	err     error // of the first write that failed

	codec      *compress.Codec
	negotiated bool      // the client's Accept-Encoding chose the codec, or chose none
	body       io.Writer // nil while bytes are held back
	compressor *compress.Writer
	spool      *os.File
	started    bool // the ResponseWriter has been touched
}

// New returns the response to r, for the browser to save under filename unless that is empty.
func New(w http.ResponseWriter, r *http.Request, filename string) *Response {
	if filename != "" {
		filename = safeFilename(filename)
	}
	return &Response{Filename: filename, w: w, r: r, exportCtx: context.Background()}
}

// Send calls write to make the body, except for a HEAD request, and ends the response. With an error, sent is 0 if the
// response is untouched. Otherwise it has been aborted, if need be by a panic with http.ErrAbortHandler.
func (res *Response) Send(write func() error) (sent int64, err error) {
	if res.r.Method == http.MethodHead {
		res.plan(nil)
		res.start()
		return 0, nil
	}
	returned := false
	defer func() {
		if res.spool != nil {
			_ = res.spool.Close()           // nothing in it is wanted any more
			_ = os.Remove(res.spool.Name()) // Windows removes no open file
		}
		if !returned && res.started { // middleware may recover the panic, and must not end the response
			res.abort()
		}
	}()
	err = res.writeBody(write)
	returned = true
	if !res.started { // all that was written is still in a buffer, and is dropped
		return 0, err
	}
	if err != nil {
		if aborted := res.abort(); !aborted {
			panic(http.ErrAbortHandler)
		}
	}
	return max(res.written, 1), err
}

func (res *Response) writeBody(write func() error) error {
	if err := write(); err != nil {
		return err
	}
	if err := res.finish(); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	return nil
}

// WriteContext is Write, but gives up when ctx ends, as well as when the request's context does.
func (res *Response) WriteContext(ctx context.Context, p []byte) (int, error) {
	res.exportCtx = ctx
	defer func() { res.exportCtx = context.Background() }()
	return res.Write(p)
}

func (res *Response) Write(p []byte) (n int, _ error) {
	if res.body == nil && res.err == nil {
		if len(res.held)+len(p) < holdBack {
			res.held = append(res.held, p...)
			res.written += int64(len(p))
			return len(p), nil
		}
		res.err = res.open(p)
	}
	if res.err == nil {
		n, res.err = res.body.Write(p)
		res.written += int64(n)
	}
	return n, res.err
}

// open decides how the response is sent, and passes on what has been held back. next is what is written after that.
func (res *Response) open(next []byte) (err error) {
	sample := res.held
	if len(sample) == 0 {
		sample = next
	}
	res.plan(sample)
	res.body = format.WriterFunc(res.send)
	// HTTP/1.0 has no chunks, so a client takes a cut-off body for a whole one unless it was told the length.
	if !res.r.ProtoAtLeast(1, 1) || res.r.ProtoMajor == 1 && res.w.Header().Get("Transfer-Encoding") == "identity" {
		res.spool, err = os.CreateTemp("", "pgtext-")
		if err != nil {
			return fmt.Errorf("a response without chunks needs a temporary file: %w", err)
		}
		_ = os.Remove(res.spool.Name()) // so that not even a killed process leaves it behind
		res.body = res.spool
	}
	if res.codec != nil {
		res.compressor = res.codec.NewWriter(res.body)
		res.body = res.compressor
	}
	if len(res.held) > 0 {
		_, err = res.body.Write(res.held)
	}
	res.held = nil
	return err
}

// finish ends a response whose export has succeeded.
func (res *Response) finish() error {
	if res.body == nil && res.err == nil {
		res.err = res.open(nil)
	}
	if res.err != nil { // write may have ignored it
		return res.err
	}
	if res.compressor != nil {
		if err := res.compressor.Close(); err != nil {
			return err
		}
	}
	res.err = errResponseEnded
	// Middleware that has set an encoding will change the length. Its compressed stream has an end of its own.
	encoding := res.w.Header().Get("Content-Encoding")
	res.start()
	if res.spool == nil {
		return nil
	}
	size, err := res.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if encoding == "" || encoding == "identity" {
		res.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	}
	_, err = io.Copy(format.WriterFunc(res.send), io.NewSectionReader(res.spool, 0, size))
	return err
}

var errResponseEnded = errors.New("the response has ended")
