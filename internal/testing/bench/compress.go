//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pgtext/pgtext/internal/testing/pgserver"
)

// compressed races the command against psql piped to zstd and to gzip, at their default levels.
// Only the command syncs its file.
func (b *bench) compressed() error {
	dir, err := os.MkdirTemp("", "pgtext-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	command := filepath.Join(dir, "pgtext")
	if _, err := outputOf("go", "build", "-o", command, "github.com/pgtext/pgtext/cmd/pgtext"); err != nil {
		return err
	}

	printHeader("Compressed files: the command beside \\copy piped to the compressor",
		"file", "times faster", "pgtext, ms", "pipe, ms", "pgtext, MB", "pipe, MB")
	for _, table := range []string{"events", "orders"} {
		if *only != "" && table != *only {
			continue
		}
		for _, kind := range [][2]string{{"zstd", ".csv.zst"}, {"gzip", ".csv.gz"}} {
			if err := b.raceCompressor(command, table, kind[0], filepath.Join(dir, table+kind[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

// raceCompressor prints one row, once it has checked that both files hold the same rows.
func (b *bench) raceCompressor(command, table, compressor, file string) error {
	if _, err := exec.LookPath(compressor); err != nil {
		return fmt.Errorf("install %s: %w", compressor, err)
	}
	pipedFile := filepath.Join(filepath.Dir(file), "piped-"+filepath.Base(file))
	ours := &contender{name: "pgtext", run: func() error {
		_, err := outputOf(command, "export", "--quiet", "-d", b.dsn, "-t", table, "-o", file)
		return err
	}}
	piped := &contender{name: "psql | " + compressor, run: func() error {
		_, err := outputOf("bash", "-o", "pipefail", "-c", `"$1" -Xq -d "$2" -c "$3" | "$4" > "$5"`, "bash",
			filepath.Join(pgserver.BinDir(), "psql"), b.dsn, `\copy `+table+` TO STDOUT (FORMAT csv, HEADER)`, compressor, pipedFile)
		return err
	}}
	if err := b.race(*rounds, ours, piped); err != nil {
		return err
	}

	var sums [2]uint64
	var megabytes [2]float64
	for i, name := range []string{file, pipedFile} {
		rows, err := outputOf(compressor, "-dc", name)
		if err != nil {
			return err
		}
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		sums[i], megabytes[i] = sumOfLines(rows), float64(info.Size())/1e6
	}
	if sums[0] != sums[1] {
		return fmt.Errorf("%s differs from COPY's", filepath.Base(file))
	}
	fmt.Printf("| %s | %v | %.0f | %.0f | %.1f | %.1f |\n",
		filepath.Base(file), over(piped, ours), 1e3*median(ours.wall), 1e3*median(piped.wall), megabytes[0], megabytes[1])
	return nil
}

// outputOf runs a program, whose errors go to stderr.
func outputOf(program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}
