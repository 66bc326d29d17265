package xlsx

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// An outcome is a set of things that happened to the values of a column.
type outcome uint8

const (
	typed    outcome = 1 << iota // a value became a typed cell
	rounded                      // which has fewer digits than the value
	fellBack                     // a typed cell could not stand for a value, so it became text

	// mixed is what formulas get wrong unseen. A column of nothing but long IDs is plainly text.
	mixed = typed | fellBack
)

// A columnID tells apart the columns of an export, whose names can repeat.
type columnID struct {
	table, name string
	index       int
}

// findings gathers the outcomes from all the encoders of an export.
type findings struct {
	mu       sync.Mutex
	outcomes map[columnID]outcome
}

func (f *findings) noteOutcome(id columnID, o outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.outcomes == nil {
		f.outcomes = map[columnID]outcome{}
	}
	f.outcomes[id] |= o
}

// Notice implements format.Noticer.
func (f *findings) Notice() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	var notices []string
	tell := func(wanted outcome, notice string) {
		var names []string
		for id, o := range f.outcomes {
			if o&wanted == wanted {
				names = append(names, fmt.Sprintf("%q", id.name))
			}
		}
		slices.Sort(names)
		if len(names) > 0 {
			notices = append(notices, fmt.Sprintf(notice, strings.Join(slices.Compact(names), ", ")))
		}
	}
	tell(rounded, "a cell keeps about 15 digits, so digits were dropped in %s: write a column as text (--as-text, Options.AsText) to keep them all")
	tell(mixed, "formulas such as SUM will skip the values that had to be text cells in %s")
	return strings.Join(notices, "; ")
}
