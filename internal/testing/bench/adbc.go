//go:build unix

package main

import (
	"bufio"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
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

func (b *bench) startADBC() *adbc {
	cmd := b.program(*python, "-c", adbcScript, b.dsn)
	cmd.Dir = "" // the flag may be a relative path
	a := &adbc{cmd, must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))}
	check(cmd.Start())
	return a
}

// export returns the contender that writes a table to a file, as "csv" or "parquet".
func (a *adbc) export(format, table, path string) *contender {
	return enter("ADBC with pyarrow", func() {
		_, writeErr := fmt.Fprintln(a.requests, format, table, path)
		if _, err := a.answers.ReadString('\n'); err != nil || writeErr != nil {
			check(errors.New("-python must name a Python that has adbc-driver-postgresql and pyarrow"))
		}
	})
}

func (a *adbc) Close() error { return errors.Join(a.requests.Close(), a.cmd.Wait()) }
