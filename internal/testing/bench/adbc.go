//go:build unix

package main

import (
	"bufio"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
)

//go:embed adbc.py
var adbcScript string

var python = flag.String("python", "python3", "a Python `program` that has adbc-driver-postgresql and pyarrow")

// An adbc is the peer that reads with ADBC and writes with pyarrow. It runs for many rounds, so that none pays for
// starting Python.
type adbc struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func (b *bench) startADBC() (a *adbc, err error) {
	a = &adbc{cmd: exec.CommandContext(ctx, *python, "-c", adbcScript, b.dsn)}
	a.cmd.Stderr = os.Stderr
	if a.requests, err = a.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := a.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	a.answers = bufio.NewReader(answers)
	return a, a.cmd.Start()
}

// export returns the contender that writes a table to a file, as "csv" or "parquet".
func (a *adbc) export(format, table, path string) *contender {
	return &contender{name: "ADBC with pyarrow", run: func() error {
		_, err := fmt.Fprintln(a.requests, format, table, path)
		if err == nil {
			_, err = a.answers.ReadString('\n')
		}
		if err != nil {
			return fmt.Errorf("%w: -python must name a Python that has adbc-driver-postgresql and pyarrow", err)
		}
		return nil
	}}
}

func (a *adbc) Close() error { return errors.Join(a.requests.Close(), a.cmd.Wait()) }
