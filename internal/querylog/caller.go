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
	// depth is the most frames that it has taken to reach the application. Walking the stack is the costliest part of a
	// record, so the first try goes no further.
	depth int
}

func newCallerFinder(opts *Options) *callerFinder {
	return &callerFinder{skipped: opts.SkippedCallers, isApplication: map[uintptr]bool{}}
}

// find returns the innermost application code on this goroutine's stack, or else on the one in ctx, or else 0.
func (f *callerFinder) find(ctx context.Context) uintptr {
	const ownFrames = 3 // runtime.Callers, find and its caller
	var pcs [64]uintptr
	walked := 0
	for size := f.depth; ; size = len(pcs) {
		n := runtime.Callers(ownFrames+walked, pcs[:size])
		if i := slices.IndexFunc(pcs[:n], f.inApplication); i >= 0 {
			f.depth = min(max(f.depth, walked+i+1), len(pcs))
			return pcs[i]
		}
		if n < size {
			break
		}
		walked += n
	}
	stack, _ := ctx.Value(stackKey{}).([]uintptr)
	if i := slices.IndexFunc(stack, f.inApplication); i >= 0 {
		return stack[i]
	}
	return 0
}

func (f *callerFinder) inApplication(pc uintptr) bool {
	is, known := f.isApplication[pc]
	if !known {
		frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
		is = frame.Function != "" && !f.looksPast(frame)
		f.isApplication[pc] = is
	}
	return is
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
