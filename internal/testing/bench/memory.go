//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// memory measures the command's peak resident memory.
func (b *bench) memory() error {
	command, remove, err := buildCommand()
	if err != nil {
		return err
	}
	defer remove()
	// The rows of timestamps ten times over, as one table that can be split.
	if _, err := b.conn.Exec(ctx, `CREATE UNLOGGED TABLE many AS SELECT t FROM timestamps, generate_series(1, 10)`); err != nil {
		return err
	}
	defer b.conn.Exec(ctx, "DROP TABLE many") //nolint:errcheck // the next run would report it

	printHeader("Memory: the command's peak, in MB", "output", "5 million rows", "50 million rows")
	for _, flags := range []string{"-o out.csv", "-o out.csv.gz", "-o out.csv.zst", "-j 8 -o out.csv", "-j 8 -o out-{part}.csv.zst"} {
		fmt.Printf("| `%s` |", flags)
		for _, table := range []string{"timestamps", "many"} {
			cmd := exec.CommandContext(ctx, command, append(strings.Fields("export -q "+flags), "-d", b.dsn, "-t", table)...)
			cmd.Dir, cmd.Stderr = filepath.Dir(command), os.Stderr
			peak, err := peakMemory(cmd)
			if err != nil {
				return err
			}
			fmt.Printf(" %.0f |", peak/1e6)
		}
		fmt.Println()
	}
	return nil
}

// peakMemory follows Linux's high-water mark. The one in a child's rusage starts from its parent's, which is large here.
func peakMemory(cmd *exec.Cmd) (bytes float64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return bytes, err
		case <-time.After(5 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may just have ended
			_, mark, _ := strings.Cut(string(status), "VmHWM:")
			var kB float64
			if _, err := fmt.Sscan(mark, &kB); err == nil {
				bytes = 1024 * kB
			}
		}
	}
}
