package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/xlsx"
	"github.com/pgtext/pgtext/internal/compress"
	"github.com/pgtext/pgtext/internal/feed"
)

func (j *job) toStdout() bool { return j.output == "" || j.output == "-" || j.output == "/dev/stdout" }

// files returns the set of files to write, if the flags ask for more than one stream or one file for each job.
func (j *job) files() (_ export.Files, ok bool) {
	ok = j.anyGiven("schema", "exclude-table", "max-rows", "max-bytes", "manifest") || len(j.selected) > 1 ||
		!j.isQuery() && strings.Contains(j.output, tableMark)
	return export.Files{Pattern: j.output, MaxRows: j.maxRows, MaxBytes: j.maxBytes, Manifest: j.manifest}, ok
}

// hasSheets reports whether all the tables go to one workbook.
func (j *job) hasSheets() bool {
	return j.opts.Format == xlsx.Format && !strings.Contains(j.output, tableMark)
}

// partNames returns a name for each job, or nil if the output is one stream.
func (j *job) partNames() []string {
	if !strings.Contains(j.output, partMark) {
		return nil
	}
	return feed.PartNames(j.output, j.jobs)
}

// checkOutput finds the mistakes in -o that show before anything runs.
func (j *job) checkOutput() error {
	files, several := j.files()
	switch {
	case several && j.toStdout():
		return errors.New("several tables, parts and a manifest need files: add, for example, -o '" + tableMark + "-" + partMark + ".csv'")
	case (len(j.selected) > 1 || j.given("schema")) && !strings.Contains(j.output, tableMark) && !j.hasSheets():
		return errors.New("each table needs a file of its own: put " + tableMark + " in -o, or write a workbook with a sheet for each")
	case j.isQuery() && several && strings.Contains(j.output, tableMark):
		return errors.New("a query has no name to put for " + tableMark + " in -o")
	case (j.opts.Format == xlsx.Format || j.opts.Format == parquet.Format) && j.toStdout() && isTerminal(os.Stdout):
		return fmt.Errorf("%v cannot be shown on a terminal: add -o FILE", j.opts.Format)
	case !several && j.partNames() != nil:
		if err := feed.CheckParts(j.output, j.jobs); err != nil {
			return err
		}
	}
	if j.toStdout() {
		return nil
	}
	if plain := compress.Trim(j.output); j.given("format") {
		files.Pattern = plain + "." + j.output[len(plain):] // the format's extension promises nothing then
	}
	return files.Validate(j.opts)
}

func isSameFile(a, b string) bool {
	first, _ := os.Stat(a) // nil if there is none
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second) && second.Mode().IsRegular()
}

// write gives an export the one stream that it goes to.
func (j *job) write(ctx context.Context, to func(io.Writer) (export.Stats, error)) (export.Stats, error) {
	if j.toStdout() {
		return to(stdout{})
	}
	if err := feed.CheckUnlisted([]string{j.output}, "", feed.List[export.Manifest]); err != nil {
		return export.Stats{}, err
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
