package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/export"
)

func newSnapshotCommand() *cobra.Command {
	var conn connectionFlags
	var tables []string
	var limit time.Duration
	cmd := &cobra.Command{
		Use:   "snapshot [-d DSN] -t TABLE...",
		Short: "Hold a snapshot open, so that several exports see the same data",
		Long: `Print a snapshot's ID, and hold the snapshot and the tables' locks until interrupted.

Meanwhile "pgtext export --snapshot ID --shard i/n" can run anywhere, and the n shards hold each row of the
snapshot exactly once. Reads and writes go on; TRUNCATE and ALTER TABLE wait, and so does VACUUM's clean-up.`,
		Example: `  pgtext snapshot -t events --for 1h > id &
  until [ -s id ]; do sleep 1; done
  pgtext export -t events --snapshot "$(cat id)" --shard 1/2 -o events-1.csv.zst
  pgtext export -t events --snapshot "$(cat id)" --shard 2/2 -o events-2.csv.zst`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(tables) == 0 || limit < 0 {
				return errors.New("give at least one -t TABLE, and no negative --for")
			}
			db, err := conn.open(cmd.Context())
			if err != nil {
				return err
			}
			defer db.Close()
			snapshot, err := export.HoldSnapshot(cmd.Context(), db.Pool, tables...)
			if err == nil {
				defer snapshot.Close()
				err = hold(cmd.Context(), snapshot, limit)
			}
			if err != nil {
				return failure{explain(err)}
			}
			return nil
		},
	}
	conn.add(cmd)
	cmd.Flags().StringArrayVarP(&tables, "table", "t", nil, "lock the table with this `name`; repeat the flag for more")
	cmd.Flags().DurationVar(&limit, "for", 0, "let go after this long, such as 30m (default never)")
	return cmd
}

// hold returns nil when it is interrupted or the time is up, since those are the ways to end it.
func hold(ctx context.Context, snapshot *export.Snapshot, limit time.Duration) error {
	if _, err := fmt.Fprintln(os.Stdout, snapshot.ID()); err != nil {
		return err
	}
	if limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(5 * time.Second):
			if err := snapshot.Ping(ctx); err != nil && ctx.Err() == nil {
				return fmt.Errorf("the snapshot is lost: %w", err)
			}
		}
	}
}
