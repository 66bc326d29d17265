package export_test

import (
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

func rowsOf(rows ...[]any) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

var oneInteger = []export.Column{{Name: "n", Type: "integer"}}

func writingValues(opts export.Options, rows iter.Seq2[[]any, error]) func(io.Writer) (export.Stats, error) {
	return func(w io.Writer) (export.Stats, error) { return export.Values(w, opts, oneInteger, rows) }
}

func TestValuesInsideWriteFileAndServe(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "n.json")
	opts := export.Options{Format: export.JSON}
	const want = "[\n{\"n\":1}\n]\n"
	_, err := export.WriteFile(ctx, name, writingValues(opts, rowsOf([]any{1})))
	check(t, err)

	failure := errors.New("the rows ran out")
	_, err = export.WriteFile(ctx, name, writingValues(opts, func(yield func([]any, error) bool) {
		_ = yield([]any{2}, nil) && yield(nil, failure)
	}))
	pgtest.Equal(t, "the iterator's error", errors.Is(err, failure), true)
	pgtest.Equal(t, "the file", readFile(t, name), want)

	response := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	_, err = export.Serve(response, request, "n.json", writingValues(opts, rowsOf([]any{1})))
	check(t, err)
	pgtest.Equal(t, "the response", response.Header().Get("Content-Type")+" "+response.Body.String(), "application/json "+want)
}

func TestValuesStopsAnEndlessIteratorAtTheLimit(t *testing.T) {
	t.Parallel()
	made := 0
	stats, err := export.Values(io.Discard, export.Options{Limit: 5}, oneInteger, func(yield func([]any, error) bool) {
		for made = 1; yield([]any{made}, nil); {
			made++
		}
	})
	check(t, err)
	pgtest.Equal(t, "the stats", stats, export.Stats{Rows: 5, Bytes: 10, Truncated: true})
	pgtest.Equal(t, "rows made", made, 6)
}

func TestValuesRefusesARowOfAnotherLength(t *testing.T) {
	t.Parallel()
	for _, row := range [][]any{nil, {1, 2}} {
		_, err := export.Values(io.Discard, export.Options{}, oneInteger, rowsOf([]any{1}, row))
		if bad, ok := errors.AsType[*export.ValueError](err); !ok || bad.Row != 2 {
			t.Errorf("%v: got %v, want a ValueError for row 2", row, err)
		}
	}
	_, err := export.Values(io.Discard, export.Options{FailIfEmpty: true}, oneInteger, rowsOf())
	pgtest.Equal(t, "ErrEmpty", errors.Is(err, export.ErrEmpty), true)
}
