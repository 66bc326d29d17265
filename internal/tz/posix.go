package tz

import (
	"errors"
	"strings"
	"time"
)

const (
	maxNameLength = 255
	// defaultRule is what PostgreSQL assumes for a zone that names a summer time but gives no rule.
	defaultRule = ",M3.2.0,M11.1.0"
)

// parsePOSIX reads "std offset [dst [offset] [,rule,rule]]" with PostgreSQL's liberties:
// abbreviations of any length, the first even empty, and up to 167 hours.
func parsePOSIX(name string) (*Table, error) {
	if len(name) > maxNameLength {
		return nil, errors.New("too long")
	}
	p := parser{rest: strings.Map(upperASCII, name)}
	std := Period{Abbrev: p.abbrev(), Offset: -p.duration()}
	if p.err == nil && p.rest == "" {
		t := newTable(std)
		t.Fixed = true
		return t, nil
	}
	dst := Period{Abbrev: p.abbrev(), Offset: std.Offset + 3600}
	if dst.Abbrev == "" {
		p.fail("no summer time abbreviation")
	}
	if p.rest != "" && p.rest[0] != ',' {
		dst.Offset = -p.duration()
	}
	if p.rest == "" {
		p.rest = defaultRule
	}
	begin := p.rule()
	end := p.rule()
	if p.rest != "" {
		p.fail("text after the rules")
	}
	if p.err != nil {
		return nil, p.err
	}
	return fromRules(std, dst, begin, end), nil
}

func upperASCII(r rune) rune {
	if 'a' <= r && r <= 'z' {
		return r - 'a' + 'A'
	}
	return r
}

// fromRules lists the transitions of a yearly rule, from just before tableStart to just after tableEnd.
func fromRules(std, dst Period, begin, end rule) *Table {
	t := newTable(dst) // stays so if summer time fills every year
	t.endless = true
	for year := 1698; year <= 2501; year++ {
		on := begin.in(year) - int64(std.Offset)
		off := end.in(year) - int64(dst.Offset)
		length := midnight(year+1, 1, 1) - midnight(year, 1, 1)
		switch {
		case off < on: // the southern hemisphere
			t.add(off, std)
			t.add(on, dst)
		case on < off && off-on < length+int64(dst.Offset-std.Offset):
			t.add(on, dst)
			t.add(off, std)
		}
	}
	return t
}

// A rule names one local moment in every year.
type rule struct {
	form             byte // 'M' for a weekday of a month, 'J' for a day that skips 29 February, 0 for a day from zero
	month, week, day int
	time             int32
}

// in returns the rule's moment in a year, as local seconds since 1970.
func (r rule) in(year int) int64 {
	month := 1
	day := r.day + 1 // time.Date carries a day past the end of January into the later months
	switch {
	case r.form == 'J' && r.day < 60:
		day = r.day
	case r.form == 'J':
		month = 3
		day = r.day - 59
	case r.form == 'M':
		month = r.month
		first := time.Unix(midnight(year, month, 1), 0).UTC().Weekday()
		day = 1 + (r.day-int(first)+7)%7 + 7*(r.week-1)
		if midnight(year, month, day) >= midnight(year, month+1, 1) {
			day -= 7 // week 5 means the last
		}
	}
	return midnight(year, month, day) + int64(r.time)
}

func midnight(year, month, day int) int64 {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix()
}

// A parser keeps its first error, so that callers check once.
type parser struct {
	rest string
	err  error
}

func (p *parser) fail(cause string) {
	if p.err == nil {
		p.err = errors.New(cause)
	}
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) expect(prefix string) {
	if !p.take(prefix) {
		p.fail("expected '" + prefix + "'")
	}
}

func (p *parser) until(stop string) string {
	i := strings.IndexAny(p.rest, stop)
	if i < 0 {
		i = len(p.rest)
	}
	text := p.rest[:i]
	p.rest = p.rest[i:]
	return text
}

func (p *parser) abbrev() string {
	if !p.take("<") {
		return p.until("0123456789,+-")
	}
	text := p.until(">")
	p.expect(">")
	return text
}

func (p *parser) number(low, high int) int {
	var n, digits int
	for ; digits < len(p.rest) && p.rest[digits]-'0' <= 9 && n <= high; digits++ {
		n = n*10 + int(p.rest[digits]-'0')
	}
	p.rest = p.rest[digits:]
	if digits == 0 || n < low || n > high {
		p.fail("a number is missing or out of range")
	}
	return n
}

// duration reads [+|-]hh[:mm[:ss]] as seconds.
func (p *parser) duration() int32 {
	sign := 1
	if p.take("-") {
		sign = -1
	} else {
		p.take("+")
	}
	seconds := p.number(0, 167) * 3600
	if p.take(":") {
		seconds += p.number(0, 59) * 60
		if p.take(":") {
			seconds += p.number(0, 60)
		}
	}
	return int32(sign * seconds)
}

func (p *parser) rule() rule {
	p.expect(",")
	r := rule{time: 2 * 3600}
	switch {
	case p.take("J"):
		r.form = 'J'
		r.day = p.number(1, 365)
	case p.take("M"):
		r.form = 'M'
		r.month = p.number(1, 12)
		p.expect(".")
		r.week = p.number(1, 5)
		p.expect(".")
		r.day = p.number(0, 6)
	default:
		r.day = p.number(0, 365)
	}
	if p.take("/") {
		r.time = p.duration()
	}
	return r
}
