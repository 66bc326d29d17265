package main

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const address = "127.0.0.1:8080"

func post(t *testing.T, handler http.Handler, host, site, statement string) *httptest.ResponseRecorder {
	form := strings.NewReader(url.Values{"sql": {statement}}.Encode())
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+host, form)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Sec-Fetch-Site", site)
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

func TestGrid(t *testing.T) {
	db := pgtest.Open(t, "pgtext", pgtest.DSN(t))
	handler := grid(db, address)
	for _, c := range []struct{ statement, want string }{
		{"CREATE TYPE mood AS ENUM ('<b>')", "<p>CREATE TYPE</p>"},
		{"CREATE TABLE t AS SELECT generate_series(1, 600) AS n", "<p>SELECT 600</p>"},
		{`SELECT '<b>'::mood AS "<u>", '' AS a, NULL AS a`, "<tr><th>&lt;u&gt; <i>mood</i></th><th>a <i>text</i></th><th>a <i>text</i></th></tr>\n" +
			"<tr><td>&lt;b&gt;</td><td></td><td><i>NULL</i></td></tr>\n</table>\n<p>SELECT 1</p>"},
		{"TABLE t", "<tr><td>500</td></tr>\n</table>\n<p> These are the first 500 rows.</p>"},
		{"DELETE FROM t WHERE n > 1 RETURNING n", "<p>DELETE 599 These are the first 500 rows.</p>"},
		{"SELECT count(*) FROM t", "<td>1</td>"},
		{`SELECT "<script>"`, "column &#34;&lt;script&gt;&#34; does not exist"},
	} {
		if page := post(t, handler, address, "same-origin", c.statement).Body.String(); !strings.Contains(page, c.want) {
			t.Errorf("%s: want %q in the page, which ends:\n%s", c.statement, c.want, page[max(0, len(page)-400):])
		}
	}

	pgtest.Equal(t, "another site's form", post(t, handler, address, "cross-site", "DELETE FROM t").Code, http.StatusForbidden)
	pgtest.Equal(t, "another name for the host", post(t, handler, "localhost:8080", "same-origin", "DELETE FROM t").Code, http.StatusMisdirectedRequest)
	pgtest.Equal(t, "the rows that are left", pgtest.Value[int](t, db, "SELECT count(*) FROM t"), 1)
}
