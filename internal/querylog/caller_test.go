package querylog

import (
	"io"
	"log/slog"
	"testing"
)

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
		if got := mayShowSource(c.handler); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
