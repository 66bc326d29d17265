//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// workbookMemoryLimit is the most that a million rows of orders may need, in bytes.
const workbookMemoryLimit = 300e6

// workbook measures the command's peak resident memory as it writes a workbook.
func (b *bench) workbook() error {
	command, remove, err := buildCommand()
	if err != nil {
		return err
	}
	defer remove()
	dir := filepath.Dir(command)

	printHeader("Workbook: a million rows of orders, in MB", "output", "the command's peak memory", "the file")
	for _, flags := range []string{"-o out.xlsx", "-j 8 -o out.xlsx"} {
		cmd := exec.CommandContext(ctx, command, append(strings.Fields("export -q --format xlsx "+flags), "-d", b.dsn, "-t", "orders")...)
		cmd.Dir, cmd.Stderr = dir, os.Stderr
		peak, err := peakMemory(cmd)
		if err != nil {
			return err
		}
		file, err := os.Stat(filepath.Join(dir, "out.xlsx"))
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %.0f | %.0f |\n", flags, peak/1e6, float64(file.Size())/1e6)
		if peak > workbookMemoryLimit {
			return fmt.Errorf("the peak is over %.0f MB", workbookMemoryLimit/1e6)
		}
	}
	return nil
}
