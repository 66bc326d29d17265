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
	"github.com/pgtext/pgtext/internal/tablescan"
)

func newSnapshotCommand() *cobra.Command {
	var conn connectionFlags
	var specs []tablescan.Spec
	var limit time.Duration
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
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() == 0 && len(args) == 0 {
				return errors.New("-- needs a command after it")
			} else if cmd.ArgsLenAtDash() != 0 && len(args) > 0 {
				return errors.New("give the connection with -d, and put -- before a command")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, command []string) error {
			if len(specs) == 0 || limit < 0 {
				return errors.New("give at least one -t TABLE or --schema PATTERN, and no negative --for")
			}
			ctx := cmd.Context()
			db, err := conn.open(ctx)
			if err != nil {
				return err
			}
			defer db.Close()
			snapshot, id, err := tablescan.Hold(ctx, db.Pool, specs...)
			if err != nil {
				return failure{explain(err)}
			}
			defer snapshot.Close()
			if len(command) > 0 {
				return runHolding(ctx, snapshot, id, limit, command)
			}
			if _, err = fmt.Fprintln(os.Stdout, id); err == nil {
				err = hold(ctx, snapshot, limit, nil)
			}
			if err != nil {
				return failure{explain(err)}
			}
			return nil
		},
	}
	conn.add(cmd)
	add := func(spec export.TableSpec) error {
		specs = append(specs, tablescan.Spec{Name: spec.Name, Schema: spec.Schema})
		return spec.Validate()
	}
	flags := cmd.Flags()
	flags.FuncP("table", "t", "lock the table with this `name`; repeat the flag for more", func(v string) error { return add(export.TableSpec{Name: v}) })
	flags.Func("schema", "lock the tables of the schemas that match this `pattern`", func(v string) error { return add(export.TableSpec{Schema: v}) })
	flags.DurationVar(&limit, "for", 0, "let go after this long, such as 30m (default never)")
	return cmd
}

// hold returns nil when it is interrupted, done or the time is up, since those are the ways to end it.
func hold(ctx context.Context, snapshot *tablescan.Tx, limit time.Duration, done <-chan struct{}) error {
	var timeUp <-chan time.Time
	if limit > 0 {
		timeUp = time.After(limit)
	}
	for {
		select {
		case <-time.After(5 * time.Second):
			if err := snapshot.Ping(ctx); err != nil && ctx.Err() == nil {
				return fmt.Errorf("the snapshot is lost: %w", err)
			}
			continue
		case <-ctx.Done():
		case <-timeUp:
		case <-done:
		}
		return nil
	}
}

// runHolding runs a command while it holds the snapshot. If the snapshot goes first, the command runs on: exports that
// have started do not need it, and those that have not will fail.
func runHolding(ctx context.Context, snapshot *tablescan.Tx, id string, limit time.Duration, command []string) error {
	child := exec.CommandContext(ctx, command[0], command[1:]...)
	child.Env = append(os.Environ(), "PGTEXT_SNAPSHOT="+id)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) } // it may have files to remove
	if err := child.Start(); err != nil {
		say("%v", err)
		return exitStatus(exitCannotRun)
	}
	done := make(chan struct{})
	var holding sync.WaitGroup
	holding.Go(func() {
		if err := errors.Join(hold(ctx, snapshot, limit, done), snapshot.Close()); err != nil {
			say("%v", err)
		}
	})
	_ = child.Wait() // the status tells all
	close(done)
	holding.Wait()
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitStatus(128 + status.Signal())
	}
	return exitStatus(child.ProcessState.ExitCode())
}
