package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pgtext/pgtext/export"
)

// A reporter writes progress to stderr: a bar on a terminal, and otherwise a line now and then, for a log.
// It draws by the clock, so that a query that is slow to give rows still shows life.
type reporter struct {
	start   time.Time
	quiet   bool
	latest  atomic.Pointer[export.Progress]
	stopped chan struct{}
	drawing sync.WaitGroup

	bar   *progressbar.ProgressBar
	sized bool // the bar has an end
}

const (
	barSteps = 1000
	barWidth = 12
)

func startReporter(dataOnStdout, quiet bool) *reporter {
	r := &reporter{start: time.Now(), quiet: quiet, stopped: make(chan struct{})}
	r.note(export.Progress{})
	if quiet {
		return r
	}
	every, draw := 5*time.Second, func(_ float64, text string) { say("%s", text) }
	// A bar would garble rows that go to the same screen.
	if isTerminal(os.Stderr) && (!dataOnStdout || !isTerminal(os.Stdout)) {
		every, draw = 100*time.Millisecond, r.drawBar
	}
	r.drawing.Go(func() {
		defer r.clearBar()
		for {
			select {
			case <-r.stopped:
				return
			case <-time.After(every):
				p := *r.latest.Load()
				draw(p.Fraction, describe(p, time.Since(r.start)))
			}
		}
	})
	return r
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (r *reporter) note(p export.Progress) { r.latest.Store(&p) }

func (r *reporter) stop() {
	close(r.stopped)
	r.drawing.Wait()
}

// Failing to draw is no reason to fail an export, so the bar's errors are dropped.

func (r *reporter) drawBar(fraction float64, text string) {
	if sized := fraction > 0; r.bar == nil || sized != r.sized {
		r.clearBar()
		steps := -1
		if r.sized = sized; sized {
			steps = barSteps
		}
		r.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionShowDescriptionAtLineEnd())
	}
	// A line that wraps would scroll at each redraw.
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		text = text[:min(len(text), max(0, width-barWidth-len("100% ||    ")))]
	}
	r.bar.Describe(text)
	_ = r.bar.Set(min(int(fraction*barSteps), barSteps-1)) // a full bar would stop drawing
}

func (r *reporter) clearBar() {
	if r.bar != nil {
		_ = r.bar.Clear()
	}
}

// eraseBar makes room for a message from another goroutine. The bar comes back when it is next drawn.
func eraseBar() {
	if isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// summary says what was slower than asked for, even when quiet, and then what was written.
func (r *reporter) summary(result export.Manifest) {
	stats, toldSerial := result.Stats, false
	for _, table := range result.Tables {
		if table.Serial != "" {
			toldSerial = true
			say("%s was read on one connection: %s", table.Name, table.Serial)
		}
	}
	if stats.Serial != "" && !toldSerial {
		say("read on one connection: %s", stats.Serial)
	}
	if stats.Notice != "" {
		say("%s", stats.Notice)
	}
	if r.quiet {
		return
	}
	for _, table := range result.Tables {
		var bytes int64
		for _, file := range table.Files {
			bytes += file.Bytes
		}
		say("%s: %s in %s, %s on disk", table.Name, count(table.Rows, "row"), count(int64(len(table.Files)), "file"), size(bytes))
	}
	elapsed := time.Since(r.start)
	say("exported %s in %v", describe(export.Progress{Rows: stats.Rows, Bytes: stats.Bytes}, elapsed), elapsed.Round(time.Millisecond))
}

func describe(p export.Progress, elapsed time.Duration) string {
	perSecond := int64(float64(p.Bytes) / max(elapsed.Seconds(), 1e-6))
	text := fmt.Sprintf("%s, %s, %s/s", count(p.Rows, "row"), size(p.Bytes), size(perSecond))
	if p.Fraction > 0 && p.Fraction < 1 {
		left := time.Duration(float64(elapsed) * (1 - p.Fraction) / p.Fraction)
		text += fmt.Sprintf(", %v left", left.Round(time.Second))
	}
	return text
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
