package export

import (
	"cmp"
	"io"
	"net/http"

	"github.com/pgtext/pgtext/internal/compress"
	"github.com/pgtext/pgtext/internal/format"
	"github.com/pgtext/pgtext/internal/httpout"
)

// Serve answers r with what write writes. It is to a response what [WriteFile] is to a file.
//
//	stats, err := export.Serve(w, r, "orders.csv", func(w io.Writer) (export.Stats, error) {
//		return export.Table(r.Context(), w, db, opts, export.TableSpec{Name: "orders"})
//	})
//
// The browser saves the response under filename, or shows it if that is empty. The content type is that of the format
// that is exported to write's writer. If that writer is wrapped or gets no export, it is the one that w's header has,
// or else the one of the name's extension.
//
// A name that ends in .gz, .zst or .zstd is compressed. Other text is sent with a Content-Encoding of gzip or zstd to
// a client that accepts it, unless w's header has one already. For a HEAD request, write is not called.
//
// An export to write's writer fails if the name promises something else, such as a workbook for CSV. Unless w's header
// has a Cache-Control, the response forbids caches to store it.
//
// If Serve fails with Stats.Bytes at 0, it has not touched w, and the caller answers with a status of its choice.
// If it fails later, it has aborted the response, so that no client takes a cut-off file for a whole one.
// Where w offers no way to do that, as behind middleware that has no Unwrap method, it panics with
// [http.ErrAbortHandler], which makes the server do it.
//
// The response streams, except over HTTP/1.0, where only a Content-Length can show a client that a body was cut.
// There it is gathered in a temporary file first.
func Serve(w http.ResponseWriter, r *http.Request, filename string, write func(io.Writer) (Stats, error)) (Stats, error) {
	res := httpout.New(w, r, filename)
	var stats Stats
	sent, err := res.Send(func() (err error) {
		stats, err = write(response{res})
		return err
	})
	if err == nil {
		return stats, nil
	}
	// After an error, Bytes tells the caller whether the response has been touched, whatever write has counted.
	if sent == 0 {
		return Stats{Serial: stats.Serial, Notice: stats.Notice}, err
	}
	stats.Bytes = max(stats.Bytes, sent)
	return stats, err
}

// A response takes its type from the export that is written to it.
type response struct{ *httpout.Response }

// Declare implements format.Declarer. The type of a compressed file promises no character set.
func (res response) Declare(traits format.Traits, anyName bool) (utf8 bool, _ error) {
	if err := checkExtension(res.Filename, traits, anyName); err != nil {
		return false, err
	}
	res.ContentType = cmp.Or(res.ContentType, traits.ContentType)
	return compress.For(res.Filename) == nil, nil
}

// Download answers r with the result of a query, as a file for the browser to save under filename.
// It is [Serve] around [Query], and an empty name stands for "export". A client that leaves cancels the query.
func Download(w http.ResponseWriter, r *http.Request, filename string, db Queryer, opts Options, query string, args ...any) (Stats, error) {
	return Serve(w, r, cmp.Or(filename, "export"), func(w io.Writer) (Stats, error) {
		return Query(r.Context(), w, db, opts, query, args...)
	})
}
