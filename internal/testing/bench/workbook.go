//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// workbook races the command's workbook against its own .csv.gz of the same rows, and measures its peak resident memory.
func (b *bench) workbook() error {
	command, remove, err := buildCommand()
	if err != nil {
		return err
	}
	defer remove()
	dir := filepath.Dir(command)

	printHeader("Workbooks: the command, beside its own .csv.gz", "table", "times as long", "workbook, ms", ".csv.gz, ms", "workbook, MB", "peak memory, MB")
	for _, flags := range []string{"-t events", "-t orders", "-t orders -j 8"} {
		var peak float64
		writer := func(file string) *contender {
			return &contender{name: file, run: func() error {
				cmd := exec.CommandContext(ctx, command, append(strings.Fields("export -q "+flags), "-d", b.dsn, "-o", file)...)
				cmd.Dir, cmd.Stderr = dir, os.Stderr
				bytes, err := peakMemory(cmd)
				if file == "out.xlsx" {
					peak = max(peak, bytes)
				}
				return err
			}}
		}
		book, csv := writer("out.xlsx"), writer("out.csv.gz")
		if err := b.race(*rounds/2+1, book, csv); err != nil {
			return err
		}
		file, err := os.Stat(filepath.Join(dir, "out.xlsx"))
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %v | %.0f | %.0f | %.0f | %.0f |\n",
			flags, over(book, csv), 1e3*median(book.wall), 1e3*median(csv.wall), float64(file.Size())/1e6, peak/1e6)
		if peak > workbookMemoryLimit {
			return fmt.Errorf("the peak is over %.0f MB", workbookMemoryLimit/1e6)
		}
	}
	return nil
}

// workbookMemoryLimit is the most that a million rows may need, in bytes.
const workbookMemoryLimit = 300e6
