package querylog

import (
	"context"
	"runtime"
	"slices"
	"strings"
)

const module = "github.com/pgtext/pgtext"

// libraries are the prefixes of the functions that stand between an application and its driver.
var libraries = []string{
	"database/sql.", "runtime.", "reflect.", "sync.", "context.", "golang.org/x/sync/",
	module + ".", module + "/export.", module + "/export/", module + "/internal/", module + "/pgxtext.", "github.com/jackc/",
	"github.com/jmoiron/sqlx.", "gorm.io/", "github.com/uptrace/bun.", "github.com/uptrace/bun/", "github.com/XSAM/otelsql.",
}

// A callerFinder finds the application's line that runs a statement.
type callerFinder struct {
	skipped []string
	// Looking up a frame's function is slow, so the answer is cached. There is at most one entry for each call in the program.
	isApplication map[uintptr]bool
}

func newCallerFinder(opts *Options) *callerFinder {
	return &callerFinder{skipped: opts.SkippedCallers, isApplication: map[uintptr]bool{}}
}

// find returns the innermost application code on this goroutine's stack, or else on the one in ctx, or else 0.
func (f *callerFinder) find(ctx context.Context) uintptr {
	var pcs [16]uintptr // enough to get past database/sql, and each further frame would take time
	for skip := 3; ; skip += len(pcs) {
		n := runtime.Callers(skip, pcs[:])
		if pc := f.firstOf(pcs[:n]); pc != 0 {
			return pc
		}
		if n < len(pcs) {
			break
		}
	}
	stack, _ := ctx.Value(stackKey{}).([]uintptr)
	return f.firstOf(stack)
}

func (f *callerFinder) firstOf(stack []uintptr) uintptr {
	for _, pc := range stack {
		is, known := f.isApplication[pc]
		if !known {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			is = frame.Function != "" && !f.looksPast(frame)
			f.isApplication[pc] = is
		}
		if is {
			return pc
		}
	}
	return 0
}

func (f *callerFinder) looksPast(frame runtime.Frame) bool {
	name := strings.ReplaceAll(frame.Function, "%2e", ".") // the linker escapes dots in the last element of a path
	isIn := func(skipped string) bool {
		rest, ok := strings.CutPrefix(name, skipped)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '/' || rest[0] == '[')
	}
	isOf := func(library string) bool { return strings.HasPrefix(name, library) }
	if slices.ContainsFunc(f.skipped, isIn) {
		return true
	}
	isTest := strings.HasSuffix(frame.File, "_test.go") // the libraries' tests are applications too
	return !isTest && slices.ContainsFunc(libraries, isOf)
}

type stackKey struct{}

// WithCaller returns a context that remembers the calls that are running now. Records point at the application's line
// among them when their statement runs on a goroutine that pgtext started. Calls that ctx remembers already are kept.
func WithCaller(ctx context.Context) context.Context {
	if ctx.Value(stackKey{}) != nil {
		return ctx
	}
	stack := make([]uintptr, 32)
	return context.WithValue(ctx, stackKey{}, stack[:runtime.Callers(2, stack)])
}
