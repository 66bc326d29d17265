package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/pgtext/pgtext/internal/load"
)

func newVerifyCommand() *cobra.Command {
	var quiet bool
	cmd := &cobra.Command{
		Use:   "verify MANIFEST",
		Short: "Check the files of an export against its manifest",
		Long: `Check that each file in a manifest is there, with the size and the SHA-256 hash that it was written with.

It needs no database. Exit status: 0 all files match, 1 one does not or the manifest cannot be read, 2 bad usage.`,
		Example: "  pgtext verify feed/manifest.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the name of one manifest")
			}
			files, bytes, err := load.Verify(cmd.Context(), args[0])
			if err != nil {
				return failure{err}
			}
			if !quiet {
				say("verified %s, %s", count(int64(files), "file"), size(bytes))
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print nothing if all files match")
	return cmd
}
