//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// buildCommand builds the command in a temporary folder, for use until remove.
func buildCommand() (command string, remove func(), _ error) {
	dir, err := os.MkdirTemp("", "pgtext-bench")
	if err != nil {
		return "", nil, err
	}
	command, remove = filepath.Join(dir, "pgtext"), func() { _ = os.RemoveAll(dir) }
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", command, "github.com/pgtext/pgtext/cmd/pgtext").CombinedOutput(); err != nil {
		remove()
		return "", nil, fmt.Errorf("%w: %s", err, out)
	}
	return command, remove, nil
}

// againstBaseline compares the command with an earlier build of it.
func (b *bench) againstBaseline() error {
	if *baseline == "" {
		fmt.Println("\nThe cpu section was not run: it needs -baseline.")
		return nil
	}
	command, remove, err := buildCommand()
	if err != nil {
		return err
	}
	defer remove()
	printHeader("The command over the baseline's", "table", "client CPU, one job", "elapsed, one job", "client CPU, two jobs", "elapsed, two jobs")
	for _, table := range chosenTables() {
		var c []*contender
		for _, jobs := range []string{"1", "2"} {
			for _, program := range []string{command, *baseline} {
				c = append(c, &contender{name: program, run: func() error {
					return exec.CommandContext(ctx, program, "export", "-q", "-d", b.dsn, "-t", table, "-j", jobs).Run() // to the null device
				}})
			}
		}
		if err := b.race(*rounds, c...); err != nil {
			return err
		}
		cpu := func(a, b *contender) ratios { return over(&contender{wall: a.client}, &contender{wall: b.client}) }
		fmt.Printf("| %s | %v | %v | %v | %v |\n", table, cpu(c[0], c[1]), over(c[0], c[1]), cpu(c[2], c[3]), over(c[2], c[3]))
	}
	return nil
}

// largeCells measures the command's peak memory for one cell of 100 MB, each byte of which must be escaped.
func (b *bench) largeCells() error {
	command, remove, err := buildCommand()
	if err != nil {
		return err
	}
	defer remove()
	printHeader("One cell of 100 MB of quotes: the command's peak, in MB", "format", "pgx", "pq")
	for _, format := range []string{"csv", "jsonl"} {
		fmt.Printf("| %s |", format)
		for _, driver := range []string{"pgx", "pq"} {
			peak, err := peakMemory(exec.CommandContext(ctx, command, "export", "-q", "-d", b.dsn, "--driver", driver, "--format", format,
				"-c", `SELECT repeat('"', 100000000)`))
			if err != nil {
				return err
			}
			fmt.Printf(" %.0f |", peak/1e6)
		}
		fmt.Println()
	}
	return nil
}
