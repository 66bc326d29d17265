package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/pgtext/pgtext/export"
)

func (j *job) toStdout() bool { return j.output == "" || j.output == "-" || j.output == "/dev/stdout" }

// partNames returns a name for each job, or nil if the output is one stream.
func (j *job) partNames() (names []string) {
	for i := 1; i <= j.jobs && strings.Contains(j.output, partMark); i++ {
		number := fmt.Sprintf("%0*d", len(strconv.Itoa(j.jobs)), i) // padded, so that the names sort
		names = append(names, filepath.Clean(strings.ReplaceAll(j.output, partMark, number)))
	}
	return names
}

// checkOutput refuses to overwrite the query, or to leave an earlier run's parts to be read with this one's.
func (j *job) checkOutput() error {
	in, _ := os.Stat(j.file) // nil if there is none
	if out, err := os.Stat(j.output); err == nil && os.SameFile(in, out) && out.Mode().IsRegular() {
		return fmt.Errorf("the output would overwrite the query file %s", j.file)
	}
	names := j.partNames()
	if names == nil {
		return nil
	}
	pattern := filepath.Clean(j.output)
	isPart := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")), regexp.QuoteMeta(partMark), `\d+`) + "$")
	found, _ := filepath.Glob(strings.ReplaceAll(pattern, partMark, "*")) // a name that is no valid pattern finds none
	for _, name := range found {
		if isPart.MatchString(name) && !slices.Contains(names, name) {
			return fmt.Errorf("%s looks like a part from a run with other --jobs, and would double rows: remove it", name)
		}
	}
	return nil
}

func (j *job) write(ctx context.Context, to func(io.Writer) (export.Stats, error)) (export.Stats, error) {
	if j.toStdout() {
		return to(stdout{})
	}
	return export.WriteFile(ctx, j.output, to)
}

// stdout tells its own broken pipe from that of a connection to the server.
type stdout struct{}

func (stdout) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = errClosedPipe
	}
	return n, err
}
