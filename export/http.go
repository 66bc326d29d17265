package export

import (
	"io"
	"net/http"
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
// If Serve fails with Stats.Bytes at 0, it has not touched w, and the caller answers with a status of its choice.
// If it fails later, it has aborted the response, so that no client takes a cut-off file for a whole one.
// Where w offers no way to do that, as behind middleware that has no Unwrap method, it panics with
// [http.ErrAbortHandler], which makes the server do it.
//
// The response streams, except over HTTP/1.0, where only a Content-Length can show a client that a body was cut.
// There it is gathered in a temporary file first.
func Serve(w http.ResponseWriter, r *http.Request, filename string, write func(io.Writer) (Stats, error)) (Stats, error) {
	res := &response{w: w, r: r, mayCompress: true}
	if filename != "" {
		res.filename = safeFilename(filename)
	}
	if r.Method == http.MethodHead {
		res.plan(nil).setHeaders(w.Header())
		return Stats{}, nil
	}
	return res.send(write)
}

// Download answers r with the result of a query, as a file for the browser to save under filename.
// A client that leaves cancels the query.
//
// It is [Serve] with [Query], and fails as Serve does, with three differences. An empty name stands for "export".
// It never compresses, whatever the name or the client. It runs the query for a HEAD request too.
func Download(w http.ResponseWriter, r *http.Request, filename string, db Queryer, opts Options, query string, args ...any) (Stats, error) {
	res := &response{w: w, r: r, filename: safeFilename(filename)}
	return res.send(func(w io.Writer) (Stats, error) { return Query(r.Context(), w, db, opts, query, args...) })
}
