// Package tz turns a TimeZone setting into a table of offsets that is quick to search.
package tz

import (
	"math"
	"slices"
)

const (
	// cycle is 400 Gregorian years in seconds. Dates and weekdays repeat after it, and so does any yearly rule.
	cycle = 146097 * 86400

	// Horizon is 2100-01-01 in Unix seconds. The zone database lists no irregular transition after it.
	Horizon = 4102444800

	// A table lists the transitions between these two instants. Any other instant is moved in by whole cycles.
	tableStart = Horizon - cycle
	tableEnd   = Horizon + cycle

	// The index covers 1901 to 2174 in buckets of 97 days, short enough that few hold two transitions.
	indexStart = math.MinInt32
	bucketBits = 23
	buckets    = 1024
)

// A Period is what a zone's clocks show between two transitions.
type Period struct {
	Offset int32 // seconds east of UTC
	Abbrev string
}

// A Table is a zone's whole history. It is immutable, so goroutines may share it.
type Table struct {
	// Periods lists the distinct periods.
	Periods []Period
	// Fixed says that the name alone settles the offset for all time, so no zone data can disagree about it.
	Fixed bool

	transitions []int64 // ascending
	periodAfter []uint8 // periodAfter[i] is in force after i transitions
	endless     bool    // the yearly rule also holds for ever in the past
	index       [buckets]bucket
}

// A bucket gives the period for its stretch of time without a search, unless that has several transitions.
type bucket struct {
	transition int64
	periods    [2]uint8 // before it, and from it on
	crowded    bool     // it has several transitions
}

// Lookup returns the index in Periods of the period in force at a Unix time.
func (t *Table) Lookup(sec int64) int {
	if period, ok := t.Indexed(sec); ok {
		return period
	}
	if sec >= tableEnd {
		sec = Horizon + (sec-Horizon)%cycle
	} else if sec < tableStart && t.endless {
		sec = Horizon - 1 - (Horizon-1-sec%cycle)%cycle
	}
	return int(t.periodAfter[t.passed(sec)])
}

// Indexed is Lookup for the instants that the index covers. It is small enough to be inlined.
func (t *Table) Indexed(sec int64) (period int, ok bool) {
	i := uint64(sec-indexStart) >> bucketBits
	if i >= buckets || t.index[i].crowded {
		return 0, false
	}
	b := &t.index[i]
	// The sign picks the period, since a branch would be mispredicted for times in random order.
	return int(b.periods[uint64(b.transition-1-sec)>>63]), true
}

// Transitions returns the Unix times in [from, to) at which the period changes. The caller must not modify them.
func (t *Table) Transitions(from, to int64) []int64 {
	return t.transitions[t.passed(from-1):t.passed(to-1)]
}

// passed counts the transitions at or before sec.
func (t *Table) passed(sec int64) int {
	n, found := slices.BinarySearch(t.transitions, sec)
	if found {
		n++
	}
	return n
}

func newTable(first Period) *Table {
	return &Table{Periods: []Period{first}, periodAfter: []uint8{0}}
}

// add makes p the period from sec on, in place of whatever was listed from there on.
func (t *Table) add(sec int64, p Period) {
	n := t.passed(sec - 1)
	t.transitions = t.transitions[:n]
	t.periodAfter = t.periodAfter[:n+1]
	if t.Periods[t.periodAfter[n]] == p {
		return
	}
	i := slices.Index(t.Periods, p)
	if i < 0 {
		i = len(t.Periods)
		t.Periods = append(t.Periods, p)
	}
	t.transitions = append(t.transitions, sec)
	t.periodAfter = append(t.periodAfter, uint8(i)) // a zone file holds at most 256 periods
}

func (t *Table) buildIndex() {
	for i := range t.index {
		start := indexStart + int64(i)<<bucketBits
		first := t.passed(start)
		last := t.passed(start + 1<<bucketBits - 1)
		b := bucket{periods: [2]uint8{t.periodAfter[first], t.periodAfter[last]}, crowded: last-first > 1}
		if last > first {
			b.transition = t.transitions[first]
		}
		t.index[i] = b
	}
}
