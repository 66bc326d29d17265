package xlsx

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pgtext/pgtext/internal/tz"
)

// A zone is the time zone of an export's timestamptz columns. It is safe for concurrent use.
//
// A cell has no offset, and libraries do not take it for a date if its number format shows one. So a typed cell has the
// clock time alone, and the workbook names the zone. Where that would not tell the instant, as in the second pass through
// the hour that a zone repeats, the cell is text.
//
// A label is what follows the clock time in the server's text: an offset such as -05, or a space and an abbreviation.
type zone struct {
	once    sync.Once
	name    string    // "" if it is not known
	rules   *tz.Table // nil if they are not known
	offsets []string  // the label of each of the rules' periods, in the ISO style

	// Without rules, the zone goes by the values that it has seen.
	mu     sync.Mutex
	labels []string        // at most maxLabels
	hours  map[int64]uint8 // for each hour of the clock, the index of the label that it had first
}

const (
	maxLabels = 2       // for winter and summer
	maxHours  = 1 << 20 // over a century
)

// setName must be called before isPlain. All the results of an export have one zone, so only the first call counts.
func (z *zone) setName(name string) {
	z.once.Do(func() {
		z.mu.Lock()
		defer z.mu.Unlock()
		z.name = name
		z.hours = map[int64]uint8{}
		if name == "" {
			return
		}
		rules, err := tz.Load(name)
		if err != nil { // this machine lacks the zone
			return
		}
		z.rules = rules
		for _, p := range rules.Periods {
			offset := time.Unix(0, 0).In(time.FixedZone("", int(p.Offset))).Format("-07:00:00")
			z.offsets = append(z.offsets, strings.TrimSuffix(strings.TrimSuffix(offset, ":00"), ":00"))
		}
	})
}

// isPlain reports whether a clock time, in seconds since 1970, can stand in a cell without its label.
func (z *zone) isPlain(clock int64, label []byte) bool {
	if z.rules == nil {
		return z.isFirstLabel(clock, label)
	}
	// Find the period in which the clock first shows this time. No offset is as large as a day, so the first lookup gives
	// the offset before any change of the clocks near that time. The second tells which period that offset leads to.
	period := z.rules.Lookup(clock - day)
	period = z.rules.Lookup(clock - int64(z.rules.Periods[period].Offset))
	if string(label) == z.offsets[period] {
		return true
	}
	return label[0] == ' ' && string(label[1:]) == z.rules.Periods[period].Abbrev
}

// isFirstLabel reports whether no earlier value in the same hour of the clock had another label.
func (z *zone) isFirstLabel(clock int64, label []byte) bool {
	z.mu.Lock()
	defer z.mu.Unlock()
	index := slices.IndexFunc(z.labels, func(known string) bool { return known == string(label) })
	if index < 0 {
		if len(z.labels) == maxLabels {
			return false
		}
		index = len(z.labels)
		z.labels = append(z.labels, string(label))
	}
	hour := (clock - excelEpoch) / 3600
	if first, ok := z.hours[hour]; ok {
		return int(first) == index
	}
	if len(z.hours) == maxHours {
		return false
	}
	z.hours[hour] = uint8(index)
	return true
}

// describe returns the sentence that tells a reader the zone, or "" if there is nothing to tell.
func (z *zone) describe() string {
	z.mu.Lock()
	defer z.mu.Unlock()
	labels := z.labels
	if z.rules != nil && z.rules.Fixed && z.rules.Periods[0].Offset != 0 {
		labels = z.offsets // such a zone's name has the opposite sign: Etc/GMT+7 and <-07>+07 are both at -07
	} else if z.name != "" {
		return fmt.Sprintf("Times are in the time zone %.100s.", z.name)
	}
	if len(labels) == 0 {
		return ""
	}
	var offsets []string
	for _, label := range labels {
		offsets = append(offsets, strings.TrimSpace(label))
	}
	return fmt.Sprintf("Times are at the UTC offset %s.", strings.Join(offsets, " or "))
}
