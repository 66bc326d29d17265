package httpout_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// Its rows are too varied to fit in a compressor.
const failsLate = "SELECT md5(g::text), 1 / (60000 - g) FROM generate_series(1, 60000) g"

// A site serves whichever query and file name the test has set.
type site struct {
	*httptest.Server
	query, filename string
	failed          chan bool // gets a value when the handler has ended
}

func newSite(t *testing.T, db *sql.DB, kind string) *site {
	s := &site{filename: "a.csv", failed: make(chan bool, 1)}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := http.ErrAbortHandler
		defer func() { s.failed <- err != nil }()
		if kind == "opaque middleware" {
			w = struct{ http.ResponseWriter }{w}
		}
		var stats export.Stats
		if stats, err = export.Download(w, r, s.filename, db, export.Options{}, s.query); err != nil && stats.Bytes == 0 {
			http.Error(w, "no", http.StatusTeapot)
		}
	}))
	s.EnableHTTP2 = kind == "HTTP/2"
	if s.EnableHTTP2 || kind == "TLS" {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s
}

func (s *site) get(query string) (*http.Response, error) {
	s.query = query
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL, nil)
	if err != nil {
		return nil, err
	}
	return s.Client().Do(request)
}

// fetch returns what the client got, and its error.
func (s *site) fetch(query string) (status int, header http.Header, body string, _ error) {
	defer func() { <-s.failed }()
	response, err := s.get(query)
	if err != nil {
		return 0, nil, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(data), err
}

func TestDownload(t *testing.T) {
	pgtest.Slow(t)
	eachDriver(t, func(t *testing.T, db *sql.DB, oracle pgtest.Oracle) {
		for _, kind := range []string{"HTTP/1.1", "TLS", "HTTP/2", "opaque middleware"} {
			s := newSite(t, db, kind)
			for _, query := range []string{"SELECT g, to_timestamp(g) FROM generate_series(1, 9000) g", "SELECT 1 WHERE false"} {
				status, header, body, err := s.fetch(query)
				check(t, err)
				pgtest.Same(t, kind, body, oracle.CSV(query))
				pgtest.Equal(t, kind, fmt.Sprint(status, header["Content-Type"], header["Content-Disposition"]),
					"200 [text/csv; charset=utf-8] [attachment; filename=a.csv]")
			}

			status, header, _, err := s.fetch("SELECT 1 / (9 - g) FROM generate_series(1, 9) g")
			check(t, err)
			pgtest.Equal(t, kind+", an early error", fmt.Sprint(status, header["Content-Disposition"]), "418 []")

			if _, _, body, err := s.fetch(failsLate); err == nil {
				t.Errorf("%s: the client took %d bytes for the whole file", kind, len(body))
			}

			response, err := s.get(pgtest.Endless)
			check(t, err)
			check(t, response.Body.Close())
			pgtest.Equal(t, kind+": the export fails when the client leaves", <-s.failed, true)
			pgtest.Eventually(t, "the connection", func() bool { return db.Stats().InUse == 0 })
		}
	})
}

func TestDownloadFileNames(t *testing.T) {
	t.Parallel()
	s := newSite(t, pgtest.Open(t, "pgtext", pgtest.DSN(t)), "HTTP/1.1")
	for name, want := range map[string]string{
		"Übersicht 2026.csv": "Übersicht 2026.csv", `a"; b=".csv`: `a"; b=".csv`, "a\r\nX-Other: 1": "a__X-Other: 1",
		`../..\a.csv`: "_.._a.csv", "a\u202evsc.exe": "a_vsc.exe", "\xff.csv": "_.csv", "": "export",
	} {
		s.filename = name
		_, header, _, err := s.fetch("SELECT 1")
		check(t, err)
		kind, params, err := mime.ParseMediaType(header.Get("Content-Disposition"))
		check(t, err)
		pgtest.Equal(t, name, fmt.Sprint(kind, params), "attachmentmap[filename:"+want+"]")
	}
}

func TestServeReturnsWhileTheClientReadsNothing(t *testing.T) {
	pgtest.Slow(t)
	t.Parallel()
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	for _, kind := range []string{"the request's context", "the export's context", "opaque middleware", "HTTP/2"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			ended := make(chan bool)
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer close(ended)
				// The context ends once no write has got through for a while.
				stalled, cancel := context.WithCancel(r.Context())
				defer cancel()
				timer := time.AfterFunc(time.Hour, cancel)
				opts := export.Options{Progress: func(export.Progress) { timer.Reset(200 * time.Millisecond) }}
				switch kind {
				case "the request's context":
					r, stalled = r.WithContext(stalled), context.Background()
				case "opaque middleware":
					w = &struct{ http.ResponseWriter }{w}
				}
				_, err := export.Serve(w, r, "a.csv", func(w io.Writer) (export.Stats, error) {
					return export.Query(stalled, w, db, opts, pgtest.Endless)
				})
				pgtest.Equal(t, "an endless download fails", err != nil, true)
			}))
			server.EnableHTTP2 = kind == "HTTP/2"
			if server.EnableHTTP2 {
				server.StartTLS()
			} else {
				server.Start()
			}
			defer server.Close()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL, nil)
			check(t, err)
			request.Header.Set("Accept-Encoding", "identity")
			response, err := server.Client().Do(request)
			check(t, err)
			defer response.Body.Close()
			<-ended
		})
	}
}
