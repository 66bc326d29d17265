package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pgtext/pgtext/export"
)

// A reporter writes progress to stderr: a bar on a terminal, and otherwise a line now and then, for a log.
type reporter struct {
	start, shown time.Time
	every        time.Duration
	wantsBar     bool
	bar          *progressbar.ProgressBar
	sized        bool // the bar has an end
}

const barSteps = 1000

func newReporter(dataOnStdout bool) *reporter {
	r := &reporter{start: time.Now(), shown: time.Now(), every: 5 * time.Second}
	// A bar would garble rows that go to the same screen.
	if isTerminal(os.Stderr) && (!dataOnStdout || !isTerminal(os.Stdout)) {
		r.wantsBar, r.every = true, 100*time.Millisecond
	}
	return r
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Failing to draw is no reason to fail an export, so the bar's errors are dropped.

func (r *reporter) progress(p export.Progress) {
	if time.Since(r.shown) < r.every {
		return
	}
	r.shown = time.Now()
	text := describe(p, time.Since(r.start))
	if !r.wantsBar {
		fmt.Fprintln(os.Stderr, "pgtext:", text)
		return
	}
	if sized := p.Fraction > 0; r.bar == nil || sized != r.sized {
		r.clear()
		steps := -1
		if r.sized = sized; sized {
			steps = barSteps
		}
		r.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(16),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionShowDescriptionAtLineEnd())
	}
	r.bar.Describe(text)
	_ = r.bar.Set(min(int(p.Fraction*barSteps), barSteps-1)) // a full bar would stop drawing
}

func (r *reporter) clear() {
	if r.bar != nil {
		_ = r.bar.Clear()
	}
}

func (r *reporter) summary(stats export.Stats) {
	elapsed := time.Since(r.start)
	fmt.Fprintf(os.Stderr, "pgtext: exported %s in %v\n",
		describe(export.Progress{Rows: stats.Rows, Bytes: stats.Bytes}, elapsed), elapsed.Round(time.Millisecond))
}

func describe(p export.Progress, elapsed time.Duration) string {
	rows := "rows"
	if p.Rows == 1 {
		rows = "row"
	}
	text := fmt.Sprintf("%d %s, %s, %s/s", p.Rows, rows, size(float64(p.Bytes)), size(float64(p.Bytes)/max(elapsed.Seconds(), 1e-6)))
	if p.Fraction > 0 && p.Fraction < 1 {
		left := time.Duration(float64(elapsed) * (1 - p.Fraction) / p.Fraction)
		text += fmt.Sprintf(", %v left", left.Round(time.Second))
	}
	return text
}

func size(bytes float64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%.0f B", bytes)
	}
	units := "kMGTP"
	for bytes /= 1000; bytes >= 1000 && len(units) > 1; bytes /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %cB", bytes, units[0])
}
