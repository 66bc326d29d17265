package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// hurry ends after a second signal. The connections then close their sockets without waiting for the server.
var hurry, startHurry = context.WithCancel(context.Background())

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
		startHurry()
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

// writesFiles is set by an export to files.
var writesFiles atomic.Bool

// exitNow ends the process. An export to files first gets some time to return by itself, since it has temporary files
// to remove or renames to finish. With its sockets closed, that takes only a moment.
func exitNow() {
	if writesFiles.Load() {
		time.Sleep(5 * time.Second) // and no longer, since the file system may be what hangs
	}
	os.Exit(exitInterrupted)
}
