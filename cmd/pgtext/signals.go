package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/pgtext/pgtext/internal/atomicfile"
)

// watchSignals returns a context that the first signal ends. A second signal ends the process, whatever it is doing.
func watchSignals() context.Context {
	// Without this a closed stdout kills the process, and the server finds out only when it next sends.
	// Ignoring the signal would do too, but a command that we run would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		<-signals
		// Programs such as timeout send one signal twice, and the cancel request should still get out.
		time.Sleep(250 * time.Millisecond)
		exitNow()
	}()
	return ctx
}

// exitIfStuck ends the process a second after ctx ends, unless release is called before ctx ends.
// It is for waits on stdin and stdout, which cannot be cancelled.
func exitIfStuck(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() {
		time.Sleep(time.Second)
		exitNow()
	})
}

// exitNow exits once the temporary files are gone, whose removal the end of the context has started.
func exitNow() {
	time.AfterFunc(5*time.Second, func() { os.Exit(exitInterrupted) }) // the file system may be what hangs
	atomicfile.Settle()
	os.Exit(exitInterrupted)
}
