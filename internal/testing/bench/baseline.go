//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// againstBaseline compares the command with an earlier build of it.
func (b *bench) againstBaseline() {
	if *baseline == "" {
		fmt.Println("\nThe cpu section was not run: it needs -baseline.")
		return
	}
	earlier := must(filepath.Abs(must(exec.LookPath(*baseline))))
	printHeader("The command over the baseline's", "table", "jobs", "client CPU", "elapsed")
	for _, table := range chosen(tables...) {
		for _, jobs := range []string{"1", "2"} {
			args := []string{"export", "-q", "-d", b.dsn, "-t", table, "-j", jobs}
			now := enter("now", func() { check(b.pgtext(args...).Run()) })
			before := enter("before", func() { check(b.program(earlier, args...).Run()) })
			b.race(*rounds, now, before)
			printRow(table, jobs, over(&contender{wall: now.client}, &contender{wall: before.client}), over(now, before))
		}
	}
}
