package export

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/outfile"
)

var _ format.Declarer = (*response)(nil)

// holdBack is how much of a response is kept from the client at first, so that an early error can get an error page.
const holdBack = 64 << 10

// A response is the writer that Serve hands out. Bytes pass from it through a compressor and a spool, each only if it
// is needed, to the client.
type response struct {
	w           http.ResponseWriter
	r           *http.Request
	filename    string // "" for no attachment
	mayCompress bool

	declaredType string
	held         []byte
	written      int64
	err          error // of the first write that failed

	body       io.Writer // nil while bytes are held back
	compressor *outfile.Compressor
	spool      *outfile.Spool
	client     client
}

// send runs write, and ends the response whole, untouched or aborted.
func (res *response) send(write func(io.Writer) (Stats, error)) (Stats, error) {
	res.client = client{w: res.w, r: res.r}
	returned := false
	defer func() {
		if res.spool != nil {
			res.spool.Discard()
		}
		if !returned && res.client.started { // middleware may recover the panic, and must not end the response
			res.client.abort()
		}
	}()
	stats, err := write(res)
	if err == nil {
		if err = res.finish(); err != nil {
			err = fmt.Errorf("export: %w", err)
		}
	}
	returned = true

	switch {
	case err == nil:
	case !res.client.started: // what was written is lost in a buffer, and the caller can still answer
		stats = Stats{Serial: stats.Serial, Notice: stats.Notice}
	case res.client.abort():
		stats.Bytes = max(stats.Bytes, res.written, 1) // never 0, whatever write has counted
	default:
		panic(http.ErrAbortHandler)
	}
	return stats, err
}

// Declare implements format.Declarer.
func (res *response) Declare(traits format.Traits) (utf8 bool, err error) {
	if res.declaredType == "" {
		res.declaredType = traits.ContentType
	}
	return res.fileCompression() == nil, nil // the type of a compressed file promises no character set
}

func (res *response) Write(p []byte) (n int, _ error) {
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
func (res *response) open(next []byte) (err error) {
	sample := res.held
	if len(sample) == 0 {
		sample = next
	}
	plan := res.plan(sample)
	res.client.plan, res.body = plan, &res.client
	if plan.needsLength {
		if res.spool, err = outfile.NewSpool(); err != nil {
			return fmt.Errorf("a response without chunks needs a temporary file: %w", err)
		}
		res.body = res.spool
	}
	if plan.compression != nil {
		res.compressor = plan.compression.NewCompressor(res.body)
		res.body = res.compressor
	}
	if len(res.held) > 0 {
		_, err = res.body.Write(res.held)
	}
	res.held = nil
	return err
}

// finish ends a response whose export has succeeded.
func (res *response) finish() error {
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
	if res.spool == nil {
		res.client.start() // for an empty body
		return nil
	}
	size, err := res.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	res.client.plan.length = strconv.FormatInt(size, 10)
	res.client.start()
	_, err = io.Copy(&res.client, io.NewSectionReader(res.spool, 0, size))
	return err
}

var errResponseEnded = errors.New("the response has ended")
