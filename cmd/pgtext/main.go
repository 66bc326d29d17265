// Command pgtext exports PostgreSQL queries and tables as CSV, JSON and more, exactly as the server prints them.
// Run "pgtext export --help" for its flags and examples.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/psql/connect"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// These are the exit statuses. The last three are what a shell reports for a missing command, SIGINT and SIGPIPE.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnknown     = 3 // a commit may or may not have gone through
	exitCannotRun   = 127
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// A failure is an error met while doing the work. Any other error is a mistake in the command.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// An exitStatus is passed on from another program, which has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

var (
	errClosedPipe = errors.New("the reader of the output has left")
	// errCommitted marks a failure after a commit. Its message says where the rows are, so it is printed even after a signal.
	errCommitted = errors.New("the transaction is committed")
)

func main() { os.Exit(run(watchSignals())) }

func run(ctx context.Context) int {
	root := &cobra.Command{
		Use:           "pgtext",
		Short:         "Export PostgreSQL queries and tables, exactly as the server prints them",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: refuseEmptyFlags,
	}
	root.AddCommand(newExportCommand(), newSnapshotCommand(), newVerifyCommand(), newLoadCommand())
	cmd, err := root.ExecuteContextC(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	_, failed := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, psql.ErrUnknownOutcome):
		say("%v", err)
		return exitUnknown
	case ctx.Err() != nil && !errors.Is(err, errCommitted):
		say("interrupted")
		return exitInterrupted
	case errors.Is(err, errClosedPipe):
		return exitClosedPipe
	case failed && !errors.Is(err, connect.ErrTLSFiles):
		say("%v", err)
		return exitFailed
	}
	say("%v", err)
	fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	return exitUsage
}

// say prints a message on stderr, with any password in it hidden.
func say(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "pgtext:", secret.Hide(asFlags.Replace(fmt.Sprintf(format, args...))))
}

// asFlags turns the library's advice into what a user of the command can type.
var asFlags = strings.NewReplacer(
	"--as-text or Options.AsText", "--as-text", "--as-text, Options.AsText", "--as-text", "Options.AsText", "--as-text",
	"--numeric-as-decimal, Options.DecimalPrecision", "--numeric-as-decimal",
	"give the setting ", "add --setting ",
)

// noArguments does not quote a stray argument, which is most likely a connection string, placed as for psql.
func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New("this command takes only flags: give the connection with -d, and put quotes around SQL")
	}
	return nil
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
