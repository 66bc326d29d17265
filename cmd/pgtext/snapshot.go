package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/export"
)

// pingInterval is how often a held snapshot is checked, which also keeps its connection from looking idle.
const pingInterval = 5 * time.Second

// snapshotFlags holds the flags of "pgtext snapshot".
type snapshotFlags struct {
	connection connectionFlags
	specs      []export.TableSpec
	limit      time.Duration
}

func newSnapshotCommand() *cobra.Command {
	var f snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot [-d DSN] (-t TABLE | --schema PATTERN)... [flags] [-- COMMAND [ARGUMENT...]]",
		Short: "Hold a snapshot open, so that several exports see the same data",
		Long: `Hold a snapshot and the tables' locks while COMMAND runs, with the snapshot's ID in $PGTEXT_SNAPSHOT, and exit with
its status. Without a command, print the ID and hold it until interrupted.

Meanwhile "pgtext export --snapshot ID --shard i/n" can run anywhere, and the n shards hold each row of the
snapshot exactly once. Reads and writes go on; TRUNCATE and ALTER TABLE wait, and so does VACUUM's clean-up.`,
		Example: `  pgtext snapshot --schema sales -- ./nightly.sh
  pgtext snapshot -t events -- sh -c 'pgtext export -t events --snapshot "$PGTEXT_SNAPSHOT" --shard 1/2 -o 1.csv'
  pgtext snapshot -t events --for 1h`,
		Args:              commandAfterDash,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, command []string) error {
			return f.run(cmd.Context(), command)
		},
	}
	f.connection.add(cmd)
	flags := cmd.Flags()
	flags.FuncP("table", "t", "lock the table with this `name`; repeat the flag for more", func(name string) error {
		return f.addSpec(export.TableSpec{Name: name})
	})
	flags.Func("schema", "lock the tables of the schemas that match this `pattern`", func(pattern string) error {
		return f.addSpec(export.TableSpec{Schema: pattern})
	})
	flags.DurationVar(&f.limit, "for", 0, "let go after this long, such as 30m (default never)")
	return cmd
}

func commandAfterDash(cmd *cobra.Command, args []string) error {
	startsWithDash := cmd.ArgsLenAtDash() == 0
	switch {
	case startsWithDash && len(args) == 0:
		return errors.New("-- needs a command after it")
	case !startsWithDash && len(args) > 0:
		return errors.New("give the connection with -d, and put -- before a command")
	}
	return nil
}

func (f *snapshotFlags) addSpec(spec export.TableSpec) error {
	f.specs = append(f.specs, spec)
	return spec.Validate()
}

func (f *snapshotFlags) run(ctx context.Context, command []string) error {
	if len(f.specs) == 0 {
		return errors.New("give at least one -t TABLE or --schema PATTERN")
	}
	if f.limit < 0 {
		return errors.New("--for cannot be negative")
	}
	environment := os.Environ() // before open takes some variables out of it
	db, err := f.connection.open(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	snapshot, err := export.HoldSnapshotOf(ctx, db.Pool, f.specs...)
	if err != nil {
		return failure{explain(err)}
	}
	defer snapshot.Close()

	if len(command) > 0 {
		return runHolding(ctx, snapshot, f.limit, command, environment)
	}
	if _, err := fmt.Fprintln(os.Stdout, snapshot.ID()); err != nil {
		return failure{err}
	}
	if err := hold(ctx, snapshot, f.limit, nil); err != nil {
		return failure{explain(err)}
	}
	return nil
}

// hold waits until ctx ends, done is closed or the limit has passed. It fails only if the snapshot is lost meanwhile.
func hold(ctx context.Context, snapshot *export.Snapshot, limit time.Duration, done <-chan struct{}) error {
	var timeUp <-chan time.Time
	if limit > 0 {
		timeUp = time.After(limit)
	}
	for {
		select {
		case <-time.After(pingInterval):
			if err := snapshot.Ping(ctx); err != nil && ctx.Err() == nil {
				return fmt.Errorf("the snapshot is lost: %w", err)
			}
		case <-ctx.Done():
			return nil
		case <-timeUp:
			return nil
		case <-done:
			return nil
		}
	}
}

// runHolding runs a command while it holds the snapshot. If the snapshot goes first, the command runs on: exports that
// have started do not need it, and those that have not will fail.
func runHolding(ctx context.Context, snapshot *export.Snapshot, limit time.Duration, command, environment []string) error {
	child := exec.CommandContext(ctx, command[0], command[1:]...)
	child.Env = append(environment, "PGTEXT_SNAPSHOT="+snapshot.ID())
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) } // it may have files to remove
	if err := child.Start(); err != nil {
		say("%v", err)
		return exitStatus(exitCannotRun)
	}
	done := make(chan struct{})
	var holding sync.WaitGroup
	holding.Go(func() {
		holdErr := hold(ctx, snapshot, limit, done)
		if err := errors.Join(holdErr, snapshot.Close()); err != nil {
			say("%v", err)
		}
	})
	_ = child.Wait() // its error says no more than the status below
	close(done)
	holding.Wait()
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + status.Signal())
	}
	return exitStatus(child.ProcessState.ExitCode())
}
