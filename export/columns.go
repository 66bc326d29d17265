package export

import (
	"slices"
	"strings"
	"time"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// takeColumns checks a result's columns against the options, gives them their headers, and marks those
// that are written as text. table is "" for a query that has no name.
func (j *job) takeColumns(table string, result *source.Result) error {
	columns := result.Visible()
	if err := j.checkColumns(table, column.Names(columns)); err != nil {
		return err
	}
	for i := range columns {
		columns[i].ZoneName = j.zoneName(result)
		columns[i].AsText = j.isText(table, columns[i].Name)
		if header, ok := j.opts.Headers[columns[i].Name]; ok {
			columns[i].Rename(header)
		}
	}
	if j.utf8 && !result.UTF8 {
		return checkNamesAreUTF8(columns)
	}
	return nil
}

// zoneName returns the name of the zone in which a result's instants are printed, or "" if it is not known.
func (j *job) zoneName(result *source.Result) string {
	switch location := j.opts.Location; {
	case location == nil:
		return j.sessionZone(result)
	case location == time.UTC:
		return "UTC"
	case location == time.Local, isFixed(location): // the first is named Local, and a time.FixedZone can have any name
		return ""
	default:
		return location.String()
	}
}

// isFixed reports whether a location has one offset for all time.
func isFixed(location *time.Location) bool {
	start, end := time.Unix(0, 0).In(location).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// sessionZone returns the TimeZone under which a result was made, or "" if that is not known.
func (j *job) sessionZone(result *source.Result) string {
	if reported := result.Settings["TimeZone"]; reported != "" {
		return reported
	}
	for name, value := range j.opts.Settings { // a mock reports none
		if strings.EqualFold(name, "TimeZone") {
			return value
		}
	}
	return ""
}

// checkColumns refuses a result with these column names.
func (j *job) checkColumns(table string, names []string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unseenAsText = slices.DeleteFunc(j.unseenAsText, func(r textRule) bool { return r.matchesAny(table, names) })
	j.unseenHeaders = slices.DeleteFunc(j.unseenHeaders, func(name string) bool { return slices.Contains(names, name) })
	if check := j.traits.CheckColumns; check != nil {
		if err := check(names); err != nil {
			return refuse(err)
		}
	}
	if check := j.traits.CheckHeaders; check != nil {
		if err := check(j.headersOf(names)); err != nil {
			return refuse(err)
		}
	}
	if j.severalResults {
		return nil
	}
	return j.checkAllSeen()
}

func (j *job) headersOf(names []string) []string {
	if len(j.opts.Headers) == 0 {
		return names
	}
	headers := slices.Clone(names)
	for i, name := range names {
		if header, ok := j.opts.Headers[name]; ok {
			headers[i] = header
		}
	}
	return headers
}

// checkAllSeen comes after the last result's columns. An option for a misspelled name would do nothing without a word.
func (j *job) checkAllSeen() error {
	if len(j.unseenAsText) > 0 {
		return noTextColumn(j.unseenAsText[0].text)
	}
	if len(j.unseenHeaders) > 0 {
		return refusef("column %q is given a header, but the export has no such column", j.unseenHeaders[0])
	}
	return nil
}
