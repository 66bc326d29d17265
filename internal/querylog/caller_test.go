package querylog

import (
	"context"
	"runtime"
	"testing"
)

// layers stands for a database layer that is so many calls deep.
func layers(ctx context.Context, c *Conn, depth int) uintptr {
	if depth == 0 {
		return c.caller(ctx)
	}
	return layers(ctx, c, depth-1)
}

func TestCallerIsFoundAtAnyDepth(t *testing.T) {
	c := NewConn(&Options{SkippedCallers: []string{module + "/internal/querylog.layers"}}, 0)
	for _, depth := range []int{0, 1, 20, 3, 62, 63, 64, 200, 0} {
		frame, _ := runtime.CallersFrames([]uintptr{layers(t.Context(), c, depth)}).Next()
		if want := module + "/internal/querylog." + t.Name(); frame.Function != want {
			t.Errorf("below %d calls the caller is %q, want %q", depth, frame.Function, want)
		}
	}
}
