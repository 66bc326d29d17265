package querylog

import (
	"context"
	"log/slog"
	"reflect"
	"runtime"
	"strings"
)

const module = "github.com/pgtext/pgtext"

// libraries are the prefixes of the functions that stand between an application and its driver.
var libraries = []string{
	"database/sql.", "runtime.", "reflect.", "sync.", "context.", "golang.org/x/sync/",
	module + ".", module + "/export.", module + "/export/", module + "/internal/",
	"github.com/jmoiron/sqlx.", "gorm.io/", "github.com/uptrace/bun.", "github.com/uptrace/bun/", "github.com/XSAM/otelsql.",
}

// isApplication reports whether the code at pc belongs to none of the libraries. Their tests are applications too.
func isApplication(pc uintptr) bool {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	for _, prefix := range libraries {
		if strings.HasPrefix(frame.Function, prefix) {
			return strings.HasSuffix(frame.File, "_test.go")
		}
	}
	return frame.Function != ""
}

// A callerFinder remembers what isApplication said, since naming a function costs more than walking to it.
// It holds at most one entry for each call in the program that leads to a statement.
type callerFinder map[uintptr]bool

// find returns the innermost application code on this goroutine's stack, or 0 if there is none.
func (known callerFinder) find() uintptr {
	var pcs [16]uintptr // enough to get past database/sql, and each further frame would take time
	for skip := 3; ; skip += len(pcs) {
		n := runtime.Callers(skip, pcs[:])
		for _, pc := range pcs[:n] {
			is, ok := known[pc]
			if !ok {
				is = isApplication(pc)
				known[pc] = is
			}
			if is {
				return pc
			}
		}
		if n < len(pcs) {
			return 0
		}
	}
}

// mayShowSource is false only for slog's own handlers without AddSource. Walking the stack costs as much as writing a
// record, and slog has no way to ask a handler, so this reads their option. If that cannot be found, the answer is true.
func mayShowSource(handler slog.Handler) bool {
	switch handler.(type) {
	case *slog.JSONHandler, *slog.TextHandler:
		if opts := reflect.ValueOf(handler).Elem().FieldByName("opts"); opts.IsValid() && opts.Type() == reflect.TypeFor[slog.HandlerOptions]() {
			return opts.FieldByName("AddSource").Bool()
		}
	}
	return true
}

type callerKey struct{}

// WithCaller returns a context that remembers the application's line that is running now. Records point at that
// line when their statement runs on a goroutine that pgtext started. A line that ctx remembers already is kept.
func WithCaller(ctx context.Context) context.Context {
	if ctx.Value(callerKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, callerKey{}, callerFinder{}.find())
}
