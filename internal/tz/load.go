package tz

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Load reads a TimeZone setting as PostgreSQL does: as a name in the zone database, or else as a POSIX string.
func Load(name string) (*Table, error) {
	t, err := load(name)
	if err != nil {
		return nil, fmt.Errorf("time zone %q: %w", name, err)
	}
	t.buildIndex()
	return t, nil
}

func load(name string) (*Table, error) {
	if p, ok := fixedByName(name); ok {
		t := newTable(p)
		t.Fixed = true
		return t, nil
	}
	if name == "" || name == "Local" { // Go gives these two a meaning that the server does not
		return nil, errors.New("not a zone name")
	}
	if _, err := strconv.ParseFloat(name, 64); err == nil {
		// SET takes a bare number as hours east and POSIX as hours west, but the server never reports one.
		return nil, errors.New("a bare number is ambiguous; write it as the server reports it, such as <-07>+07")
	}
	posix, posixErr := parsePOSIX(name)
	if posixErr == nil && strings.Contains(name, "/") {
		// A path such as posix/Etc/GMT+5 reads as a POSIX string too, but the server tries it as a file first.
		posix.Fixed = false
	}
	if posixErr == nil && posix.Fixed {
		return posix, nil
	}
	if loc, err := time.LoadLocation(name); err == nil {
		return fromLocation(loc), nil
	}
	if posixErr != nil {
		return nil, fmt.Errorf("not in this machine's zone data, and not a POSIX zone: %w", posixErr)
	}
	return posix, nil
}

// fixedByName knows the zone database's names for UTC and for whole hours, so that they need no zone data.
func fixedByName(name string) (Period, bool) {
	name, etc := strings.CutPrefix(name, "Etc/")
	switch name {
	case "UTC", "UCT", "Universal", "Zulu":
		return Period{0, "UTC"}, true
	case "GMT", "GMT0", "GMT+0", "GMT-0", "Greenwich":
		return Period{0, "GMT"}, true
	}
	hours, gmt := strings.CutPrefix(name, "GMT")
	west, err := strconv.Atoi(hours)
	if !etc || !gmt || err != nil || west < -14 || west > 12 || hours != fmt.Sprintf("%+d", west) {
		return Period{}, false
	}
	return Period{int32(-west * 3600), fmt.Sprintf("%+03d", -west)}, true
}

func fromLocation(loc *time.Location) *Table {
	period := func(at time.Time) Period {
		abbrev, offset := at.Zone()
		return Period{int32(offset), abbrev}
	}
	at := time.Unix(tableStart, 0).In(loc)
	t := newTable(period(at))
	for at.Unix() < tableEnd {
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(at) {
			// Under a yearly rule Go ends the last period of a leap year a day short of the new year.
			end = at.Add(24 * time.Hour)
		}
		at = end
		t.add(at.Unix(), period(at))
	}
	return t
}
