//go:build unix

package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A contender is one way to do a job, and the seconds that it took in each round.
type contender struct {
	name                 string
	run                  func()
	wall, client, server []float64
}

func enter(name string, run func()) *contender { return &contender{name: name, run: run} }

// times returns the median milliseconds: elapsed, and of the client's and the server's CPU.
func (c *contender) times() string {
	return fmt.Sprintf("%.0f / %.0f / %.0f", 1e3*median(c.wall), 1e3*median(c.client), 1e3*median(c.server))
}

const timesHeader = "ms: elapsed / client CPU / server CPU"

// faster returns the one that took less time.
func faster(a, b *contender) *contender {
	if median(a.wall) < median(b.wall) {
		return a
	}
	return b
}

// race runs the contenders in turn, so that a noisy moment hurts them all alike.
// The first round only warms up, and every other round runs backwards.
func (b *bench) race(rounds int, contenders ...*contender) {
	order := slices.Clone(contenders)
	for round := range rounds + 1 {
		for _, c := range order {
			runtime.GC()
			client, server, start := clientCPU(), b.serverCPU(), time.Now()
			c.run()
			if wall := time.Since(start).Seconds(); round > 0 {
				c.wall = append(c.wall, wall)
				c.client = append(c.client, clientCPU()-client)
				c.server = append(c.server, b.serverCPU()-server)
			}
		}
		slices.Reverse(order)
	}
}

// ratios holds one time divided by another, round by round.
type ratios []float64

func over(a, b *contender) ratios {
	r := make(ratios, len(a.wall))
	for i := range r {
		r[i] = a.wall[i] / b.wall[i]
	}
	return r
}

func (r ratios) String() string {
	sorted, quarter := slices.Sorted(slices.Values(r)), len(r)/4
	return fmt.Sprintf("%.2f (%.2f–%.2f)", median(r), sorted[quarter], sorted[len(r)-1-quarter])
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func printHeader(title string, columns ...string) {
	fmt.Printf("\n%s\n\n| %s |\n%s|\n", title, strings.Join(columns, " | "), strings.Repeat("|---", len(columns)))
}

// printRow prints a line of a table, with a plain number rounded to tenths.
func printRow(cells ...any) {
	for _, cell := range cells {
		if number, ok := cell.(float64); ok {
			cell = math.Round(10*number) / 10
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

// clientCPU counts this process and the children that it has waited for, which are psql.
func clientCPU() (seconds float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
		}
	}
	return seconds
}

// serverCPU counts the postmaster's children, living and dead, in Linux's ticks of 10 ms.
func (b *bench) serverCPU() float64 {
	const parent, user, system, deadUser, deadSystem = 1, 11, 12, 13, 14
	if b.postmaster == 0 {
		return 0
	}
	dead := func() int { stat := procStat(b.postmaster); return stat[deadUser] + stat[deadSystem] }
	for {
		before, living := dead(), 0
		entries, _ := os.ReadDir("/proc") // postmasterOf has read from it
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				if stat := procStat(pid); stat[parent] == b.postmaster {
					living += stat[user] + stat[system]
				}
			}
		}
		if dead() == before { // or one was reaped meanwhile, and is in neither count
			return float64(before+living) / 100
		}
	}
}

func postmasterOf(backend int) int {
	if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", backend)); string(name) != "postgres\n" {
		return 0
	}
	return procStat(backend)[1]
}

// procStat returns the numbers after a process's name in its stat file, or zeros if it has gone.
func procStat(pid int) (fields [16]int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	text := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for i := range min(len(text), len(fields)) {
		fields[i], _ = strconv.Atoi(text[i])
	}
	return fields
}
