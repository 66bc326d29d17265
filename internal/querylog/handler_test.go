package querylog

import (
	"io"
	"log/slog"
	"regexp"
	"strings"
	"testing"
)

func TestRepeatedRecordsAreLikeTheFirst(t *testing.T) {
	var fast, plain strings.Builder
	handlers := []slog.Handler{
		slog.NewJSONHandler(&fast, nil).WithGroup("db"), struct{ slog.Handler }{slog.NewJSONHandler(&plain, nil).WithGroup("db")},
	}
	for _, handler := range handlers {
		conn := NewConn(&Options{Handler: handler, handlerTraits: traitsOf(handler), Args: true}, 7)
		for i, end := range []End{{Tag: "SELECT 1"}, {Tag: "SELECT 1"}, {Tag: "SELECT 1"}, {Tag: "SELECT 2"}, {Rows: 1}, {Err: io.EOF}, {Tag: "SELECT 1"}} {
			entry := conn.Start(t.Context(), "SELECT $1")
			sent := entry.Sending()
			sent.Encoder = jsonEncoder{}
			sent.AddArg(i)
			entry.Finish(end)
		}
	}
	varying := regexp.MustCompile(`"(time|duration|conn_id)":[^,]*`)
	if got, want := varying.ReplaceAllString(fast.String(), ""), varying.ReplaceAllString(plain.String(), ""); got != want || strings.Count(got, "\n") != 7 {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWhichHandlersMayShowSource(t *testing.T) {
	withSource := &slog.HandlerOptions{AddSource: true}
	for name, c := range map[string]struct {
		handler slog.Handler
		want    bool
	}{
		"JSON":                  {slog.NewJSONHandler(io.Discard, nil), false},
		"text, with a group":    {slog.NewTextHandler(io.Discard, nil).WithGroup("g"), false},
		"JSON with AddSource":   {slog.NewJSONHandler(io.Discard, withSource).WithGroup("g"), true},
		"text with AddSource":   {slog.NewTextHandler(io.Discard, withSource), true},
		"the default":           {slog.Default().Handler(), true},
		"one around slog's own": {struct{ slog.Handler }{slog.NewJSONHandler(io.Discard, nil)}, true},
	} {
		if got := traitsOf(c.handler).mayShowSource; got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
