package httpout_test

import (
	"bufio"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

const servedRows = "SELECT g, md5(g::text) FROM generate_series(1, 9000) g"

type writeFunc = func(io.Writer) (export.Stats, error)

func querying(db *sql.DB, format export.Format, query string) writeFunc {
	return func(w io.Writer) (export.Stats, error) {
		return export.Query(context.Background(), w, db, export.Options{Format: format}, query)
	}
}

// ownBytes is an application that writes no export, and counts nothing.
func ownBytes(text string, err error) writeFunc {
	return func(w io.Writer) (export.Stats, error) {
		_, _ = io.WriteString(w, text) // Serve must notice a failure by itself
		return export.Stats{}, err
	}
}

// serving answers with 418 whenever Serve says that it may.
func serving(filename string, write writeFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if stats, err := export.Serve(w, r, filename, write); err != nil && stats.Bytes == 0 {
			http.Error(w, "no", http.StatusTeapot)
		}
	}
}

func recordResponse(handler http.Handler, method, acceptEncoding string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(context.Background(), method, "/", nil)
	r.Header.Set("Accept-Encoding", acceptEncoding)
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func describeHeaders(h http.Header) string {
	return fmt.Sprint(h["Content-Type"], h["Content-Encoding"], h["Vary"], h["Content-Disposition"])
}

// decodeBody undoes the compression that a name such as gzip or application/zstd stands for.
func decodeBody(body io.Reader, name string) (text string, err error) {
	switch strings.TrimPrefix(name, "application/") {
	case "gzip":
		if body, err = gzip.NewReader(body); err != nil {
			return "", err
		}
	case "zstd":
		decoder, err := zstd.NewReader(body)
		if err != nil {
			return "", err
		}
		defer decoder.Close()
		body = decoder
	}
	data, err := io.ReadAll(body)
	return string(data), err
}

// gzipping is middleware of the simplest kind, which sets its header first and knows nothing of lengths.
func gzipping(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		next.ServeHTTP(gzippingWriter{w, z}, r)
		_ = z.Close() // the client's decoder tells
	}
}

type gzippingWriter struct {
	http.ResponseWriter
	z *gzip.Writer
}

func (w gzippingWriter) Write(p []byte) (int, error) { return w.z.Write(p) }

func TestServeHeadersFollowWhatIsWritten(t *testing.T) {
	t.Parallel()
	dsn := pgtest.DSN(t)
	db, rows := pgtest.Open(t, "pgtext", dsn), pgtest.NewOracle(t, dsn).CSV(servedRows)
	csv := querying(db, export.CSV, servedRows)
	wrapped := func(w io.Writer) (export.Stats, error) { return csv(struct{ io.Writer }{w}) }
	prefixed := func(w io.Writer) (export.Stats, error) { _, _ = io.WriteString(w, "sep=,\n"); return csv(w) }
	for _, c := range []struct {
		name          string
		write         writeFunc
		headers, body string
	}{
		{"a.tsv", csv, "[text/csv; charset=utf-8] [gzip] [Accept-Encoding] [attachment; filename=a.tsv]", rows},
		{"", prefixed, "[text/csv; charset=utf-8] [gzip] [Accept-Encoding] []", "sep=,\n" + rows},
		{"", querying(db, export.Text, "SELECT WHERE false"), "[text/plain; charset=utf-8] [gzip] [Accept-Encoding] []", ""},
		{"", querying(db, export.JSON, "SELECT 1 AS a WHERE false"), "[application/json] [gzip] [Accept-Encoding] []", "[]\n"},
		{"a.csv.gz", csv, "[application/gzip] [] [] [attachment; filename=a.csv.gz]", rows},
		{"a.csv.zst", csv, "[application/zstd] [] [] [attachment; filename=a.csv.zst]", rows},
		{"a.CSV", wrapped, "[text/csv] [gzip] [Accept-Encoding] [attachment; filename=a.CSV]", rows},
		{"", ownBytes("<html>", nil), "[text/plain] [gzip] [Accept-Encoding] []", "<html>"},
		{"a.bin", ownBytes("\x00\x01", nil), "[application/octet-stream] [] [] [attachment; filename=a.bin]", "\x00\x01"},
	} {
		w := recordResponse(serving(c.name, c.write), http.MethodGet, "gzip")
		pgtest.Equal(t, "headers", describeHeaders(w.Header()), c.headers)
		coding := w.Header().Get("Content-Encoding")
		if coding == "" {
			coding = w.Header().Get("Content-Type")
		}
		body, err := decodeBody(w.Body, coding)
		pgtest.Check(t, err)
		pgtest.Same(t, c.headers, body, c.body)
	}

	w := recordResponse(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/geo+json")
		w.Header().Set("Vary", "Origin, accept-encoding")
		serving("", ownBytes("{}", nil))(w, r)
	}), http.MethodGet, "")
	pgtest.Equal(t, "the application's headers", describeHeaders(w.Header()), "[application/geo+json] [] [Origin, accept-encoding] []")

	body, err := decodeBody(recordResponse(gzipping(serving("", csv)), http.MethodGet, "gzip, zstd").Body, "gzip")
	pgtest.Check(t, err)
	pgtest.Same(t, "behind middleware that compresses", body, rows)
}

func TestServeNegotiates(t *testing.T) {
	t.Parallel()
	for accept, want := range map[string]string{
		"": "", "br": "", "gzip": "gzip", "GZIP ; Q=0.5": "gzip", "gzip, deflate, br, zstd": "zstd", "zstd;q=0.1, gzip": "gzip",
		"gzip;q=0": "", "gzip;q=0.000, zstd;q=0": "", "*": "gzip", "*, gzip;q=0": "", "*;q=0": "",
		"identity, gzip;q=0.5": "", "gzip;q=much": "", "gzip;q=NaN": "",
	} {
		w := recordResponse(serving("a.csv", ownBytes("1\n", nil)), http.MethodGet, accept)
		pgtest.Equal(t, accept+": encoding", w.Header().Get("Content-Encoding"), want)
		pgtest.Equal(t, accept+": Vary", w.Header().Get("Vary"), "Accept-Encoding")
		body, err := decodeBody(w.Body, want)
		pgtest.Check(t, err)
		pgtest.Equal(t, accept+": body", body, "1\n")
	}
}

func TestServeRunsNothingForHead(t *testing.T) {
	t.Parallel()
	w := recordResponse(serving("a.csv", func(io.Writer) (export.Stats, error) { panic("write was called") }), http.MethodHead, "zstd")
	pgtest.Equal(t, "headers", describeHeaders(w.Header()), "[text/csv] [zstd] [Accept-Encoding] [attachment; filename=a.csv]")
	pgtest.Equal(t, "body", w.Body.String(), "")
}

func TestDownloadCompressesAndRunsNoQueryForHead(t *testing.T) {
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	for method, want := range map[string]string{http.MethodGet: "1\n", http.MethodHead: ""} {
		for name, headers := range map[string]string{
			"a.csv.gz": "[application/gzip] [] [] [attachment; filename=a.csv.gz]",
			"a.csv":    " [gzip] [Accept-Encoding] [attachment; filename=a.csv]",
		} {
			w := recordResponse(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				stats, err := export.Download(w, r, name, db, export.Options{}, "SELECT 1")
				pgtest.Check(t, err)
				pgtest.Equal(t, method+": bytes", stats.Bytes, int64(len(want)))
			}), method, "gzip")
			pgtest.Equal(t, describeHeaders(w.Header()), strings.HasSuffix(describeHeaders(w.Header()), headers), true)
			body, _ := decodeBody(w.Body, "gzip") // "" for HEAD
			pgtest.Equal(t, method+" "+name, body, want)
		}
	}
}

func TestNoCacheMixesUpDownloads(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ control, tag, accept, want string }{
		{"", "", "", "private, no-store "},
		{"max-age=60", `"v1"`, "", `max-age=60 "v1"`},
		{"", `"v1"`, "gzip", `private, no-store W/"v1"`},
		{"", `W/"v1"`, "zstd", `private, no-store W/"v1"`},
	} {
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			h := recordResponse(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				for name, value := range map[string]string{"Cache-Control": c.control, "ETag": c.tag} {
					if value != "" {
						w.Header().Set(name, value)
					}
				}
				serving("a.csv", ownBytes("1\n", nil))(w, r)
			}), method, c.accept).Header()
			pgtest.Equal(t, fmt.Sprint(method, c), h.Get("Cache-Control")+" "+h.Get("ETag"), c.want)
		}
	}
}

// Each failure must come out as an error page with no trace of the file, or as a failed transfer.
func TestFailedServeNeverLooksWhole(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	const lateFailure = "SELECT md5(g::text), 1 / (50000 - g) FROM generate_series(1, 50000) g" // too varied to fit in a compressor
	failure, noise := errors.New("failure"), pgtest.Value[string](t, db, "SELECT string_agg(md5(g::text), '') FROM generate_series(1, 20000) g")
	recovering := func(w http.ResponseWriter, r *http.Request) {
		defer func() { _ = recover() }()
		serving("a.csv", func(w io.Writer) (export.Stats, error) { _, _ = io.WriteString(w, noise); panic(failure) })(w, r)
	}
	counted := func(w io.Writer) (export.Stats, error) {
		n, _ := io.WriteString(w, strings.Repeat("1\n", 40000))
		return export.Stats{Bytes: int64(n)}, failure
	}
	for what, c := range map[string]struct {
		handler http.HandlerFunc
		early   bool
	}{
		"held back":         {serving("a.csv", ownBytes("[", failure)), true},
		"in the compressor": {serving("a.csv.zst", counted), true},
		"late, not counted": {serving("a.csv", ownBytes(noise, failure)), false},
		"late, a .gz file":  {serving("a.csv.gz", querying(db, export.CSV, lateFailure)), false},
		"late, JSON":        {serving("", querying(db, export.JSON, lateFailure)), false},
		"a recovered panic": {recovering, false},
	} {
		for _, http2 := range []bool{false, true} {
			server := httptest.NewUnstartedServer(c.handler)
			server.EnableHTTP2 = http2
			server.StartTLS()
			response, err := (&site{Server: server}).get("")
			if err == nil {
				_, err = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
			server.Close()
			pgtest.Equal(t, fmt.Sprintf("%s, HTTP/2 %t: the transfer fails", what, http2), err != nil, !c.early)
			if err == nil {
				pgtest.Equal(t, what, fmt.Sprint(response.StatusCode, describeHeaders(response.Header)), "418[text/plain; charset=utf-8] [] [] []")
			}
		}
	}
}

// A wrappedListener hides that its connections are TCP, as one for the PROXY protocol does.
type wrappedListener struct{ net.Listener }

func (l wrappedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return struct{ net.Conn }{conn}, err
}

// HTTP/1.0, which proxies still speak, has no chunks: a body without a length ends when the connection does.
func TestHTTP10GetsALengthOrAnErrorPage(t *testing.T) {
	pgtest.Slow(t)
	dsn := pgtest.DSN(t)
	db, rows := pgtest.Open(t, "pgtext", dsn), pgtest.NewOracle(t, dsn).CSV(servedRows)
	sockets, err := os.MkdirTemp("", "") // a socket's path must be short
	pgtest.Check(t, err)
	defer os.RemoveAll(sockets)
	spools := t.TempDir()
	t.Setenv("TMPDIR", spools)

	for _, kind := range []string{"TCP", "Unix socket", "wrapped listener", "opaque middleware", "gzip middleware", "negotiated"} {
		var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			query := map[string]string{"/whole": servedRows, "/cut": failsLate}[r.URL.Path]
			if kind == "opaque middleware" {
				w = struct{ http.ResponseWriter }{w}
			}
			if kind == "negotiated" {
				serving("a.csv", querying(db, export.CSV, query))(w, r)
			} else if stats, err := export.Download(w, r, "a.csv", db, export.Options{}, query); err != nil && stats.Bytes == 0 {
				http.Error(w, "no", http.StatusTeapot)
			}
		})
		if kind == "gzip middleware" {
			handler = gzipping(handler)
		}
		server := httptest.NewUnstartedServer(handler)
		switch kind {
		case "Unix socket":
			pgtest.Check(t, server.Listener.Close())
			server.Listener, err = new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(sockets, "s"))
			pgtest.Check(t, err)
		case "wrapped listener":
			server.Listener = wrappedListener{server.Listener}
		}
		server.Start()
		for path, want := range map[string]int{"/whole": http.StatusOK, "/cut": http.StatusTeapot} {
			conn, err := new(net.Dialer).DialContext(t.Context(), server.Listener.Addr().Network(), server.Listener.Addr().String())
			pgtest.Check(t, err)
			_, err = io.WriteString(conn, "GET "+path+" HTTP/1.0\r\nAccept-Encoding: zstd\r\n\r\n")
			pgtest.Check(t, err)
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			pgtest.Check(t, err)
			pgtest.Equal(t, kind+path+": status", response.StatusCode, want)
			if want == http.StatusOK {
				body, err := decodeBody(response.Body, response.Header.Get("Content-Encoding"))
				pgtest.Check(t, err)
				pgtest.Same(t, kind, body, rows)
				pgtest.Equal(t, kind+" has a length", response.ContentLength > 0, kind != "gzip middleware")
			}
			pgtest.Check(t, errors.Join(response.Body.Close(), conn.Close()))
		}
		server.Close()
	}
	left, err := os.ReadDir(spools)
	pgtest.Check(t, err)
	pgtest.Equal(t, "temporary files left", len(left), 0)
}
