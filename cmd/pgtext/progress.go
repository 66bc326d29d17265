package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/pgtext/pgtext/export"
)

// A reporter writes progress to stderr: a bar on a terminal, and otherwise a line now and then, for a log.
// It draws on a timer, so that the user sees the time pass even while a query gives no rows.
type reporter struct {
	start   time.Time
	quiet   bool
	hasBar  bool
	latest  atomic.Pointer[export.Progress]
	stopped chan struct{}
	drawing sync.WaitGroup
}

func startReporter(dataOnStdout, quiet bool) *reporter {
	r := &reporter{start: time.Now(), quiet: quiet, stopped: make(chan struct{})}
	r.note(export.Progress{})
	if quiet {
		return r
	}
	// A bar would garble rows that go to the same screen.
	r.hasBar = isTerminal(os.Stderr) && (!dataOnStdout || !isTerminal(os.Stdout))
	r.drawing.Go(r.drawUntilStopped)
	return r
}

func (r *reporter) drawUntilStopped() {
	every := 5 * time.Second
	if r.hasBar {
		every = 100 * time.Millisecond
	}
	for {
		select {
		case <-r.stopped:
			return
		case <-time.After(every):
			r.draw(*r.latest.Load())
		}
	}
}

func (r *reporter) draw(p export.Progress) {
	text := describe(p, time.Since(r.start))
	if r.hasBar {
		r.drawBar(p.Fraction, text)
	} else {
		say("%s", text)
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func (r *reporter) note(p export.Progress) { r.latest.Store(&p) }

func (r *reporter) stop() {
	close(r.stopped)
	r.drawing.Wait()
	if r.hasBar {
		eraseBar()
	}
}

func (r *reporter) drawBar(fraction float64, text string) {
	const width = 12
	if fraction > 0 {
		showLine(fmt.Sprintf("%3d%% |%-*s| %s", int(fraction*100), width, strings.Repeat("█", int(fraction*width)), text))
	} else {
		showLine(fmt.Sprintf("[%v] %s", time.Since(r.start).Round(time.Second), text))
	}
}

// eraseBar makes room for a message. The bar comes back when it is next drawn.
func eraseBar() { showLine("") }

// showLine overwrites the terminal's last line. The text is cut to fit, since a line that wraps would scroll.
func showLine(text string) {
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil {
		fmt.Fprintf(os.Stderr, "\r%-[1]*.[1]*s\r", cmp.Or(width, 80)-1, text)
	}
}

// summary prints the export's notices, even when quiet, and then what was written.
func (r *reporter) summary(result export.Manifest, oneFile bool) {
	for _, table := range result.Tables {
		if table.Serial != "" {
			say("%s was read on one connection: %s", table.Name, table.Serial)
		}
	}
	stats := result.Stats
	if stats.Serial != "" && result.Tables == nil {
		say("read on one connection: %s", stats.Serial)
	}
	if stats.Notice != "" {
		say("%s", stats.Notice)
	}
	if r.quiet {
		return
	}
	for _, table := range result.Tables {
		if oneFile {
			say("%s: %s", table.Name, count(table.Rows, "row"))
			continue
		}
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
