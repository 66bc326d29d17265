package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/pgtext/pgtext/export"
	"github.com/pgtext/pgtext/export/parquet"
	"github.com/pgtext/pgtext/export/xlsx"
)

// These marks in the output's name stand for a part's number and a table's name.
const (
	partMark  = "{part}"
	tableMark = "{table}"
)

func (f *exportFlags) toStdout() bool {
	return f.output == "" || f.output == "-" || f.output == "/dev/stdout"
}

func (f *exportFlags) outputHas(mark string) bool { return strings.Contains(f.output, mark) }

func (f *exportFlags) files() export.Files {
	return export.Files{Pattern: f.output, MaxRows: f.maxRows, MaxBytes: f.maxBytes, Manifest: f.manifest}
}

// isFeed reports whether the flags ask for what only export.Tables and export.QueryFiles can write.
// Otherwise the output is stdout, one file, or a file for each job.
func (f *exportFlags) isFeed() bool {
	return f.hasSeveralTables() || f.outputHas(tableMark) || f.anyGiven("exclude-table", "max-rows", "max-bytes", "manifest")
}

func (f *exportFlags) hasSeveralTables() bool { return len(f.selected) > 1 || f.given("schema") }

// hasSheets reports whether all the tables go to one workbook.
func (j *job) hasSheets() bool { return j.opts.Format == xlsx.Format && !j.outputHas(tableMark) }

// checkOutput finds the mistakes in -o that show before anything runs.
func (j *job) checkOutput() error {
	isBinary := j.opts.Format == xlsx.Format || j.opts.Format == parquet.Format
	switch {
	case j.toStdout() && j.isFeed():
		return errors.New("several tables, parts and a manifest need files: add, for example, -o '{table}-{part}.csv'")
	case j.toStdout() && isBinary && isTerminal(os.Stdout):
		return fmt.Errorf("%v cannot be shown on a terminal: add -o FILE", j.opts.Format)
	case j.toStdout():
		return nil
	case j.hasSeveralTables() && !j.outputHas(tableMark) && !j.hasSheets():
		return errors.New("each table needs a file of its own: put {table} in -o, or write a workbook with a sheet for each")
	case j.isQuery() && j.outputHas(tableMark):
		return errors.New("a query has no name to put for {table} in -o")
	}
	return j.files().Validate(j.opts)
}

func isSameFile(a, b string) bool {
	first, _ := os.Stat(a) // nil if there is none
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second) && second.Mode().IsRegular()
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

// syncStdout puts what has been written on the disk, if stdout is redirected to a file.
func syncStdout() error {
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
		return os.Stdout.Sync()
	}
	return nil
}
