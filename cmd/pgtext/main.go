// Command pgtext exports PostgreSQL queries and tables as CSV, byte for byte as COPY would, and faster.
// Run "pgtext export --help" for its flags and examples.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// The last two are what a shell reports for SIGINT and SIGPIPE.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// A failure is an error met while doing the work. Any other error is a mistake in the command.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

var errClosedPipe = errors.New("the reader of the output has left")

func main() {
	// Without this a closed stdout kills the process, and the server finds out only when it next sends.
	signal.Ignore(syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	code := run(ctx)
	stop()
	os.Exit(code)
}

func run(ctx context.Context) int {
	root := &cobra.Command{
		Use:           "pgtext",
		Short:         "Export PostgreSQL queries and tables as CSV, exactly as COPY prints them",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newExportCommand(), newSnapshotCommand())
	cmd, err := root.ExecuteContextC(ctx)
	_, failed := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "pgtext: interrupted")
		return exitInterrupted
	case errors.Is(err, errClosedPipe):
		return exitClosedPipe
	case failed:
		fmt.Fprintln(os.Stderr, "pgtext:", withoutPasswords(err))
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "pgtext: %v\nRun '%s --help' for usage.\n", withoutPasswords(err), cmd.CommandPath())
	return exitUsage
}

// passwords matches what a misplaced connection string leaves in an error, as an unknown command or a database's name.
var passwords = regexp.MustCompile(`(?i)(://[^/@:\s]*:)\S*@|(password=)[^\s"]*`)

func withoutPasswords(err error) string { return passwords.ReplaceAllString(err.Error(), "$1$2***") }

// noArguments does not quote a stray argument, which is most likely a connection string, placed as for psql.
func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New("this command takes only flags: give the connection with -d, and put quotes around SQL")
	}
	return nil
}

// exitIfStuck ends the process if it is still waiting on stdin or stdout a second after an interrupt.
// Neither can be cancelled. It must not cover work that has a temporary file to remove.
func exitIfStuck(ctx context.Context) (release func() bool) {
	return context.AfterFunc(ctx, func() {
		time.Sleep(time.Second)
		os.Exit(exitInterrupted)
	})
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
