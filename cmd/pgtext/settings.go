package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// parseSettings reads --setting. The names of settings ignore case, so they are returned in lower case.
func (f *exportFlags) parseSettings() (map[string]string, error) {
	if len(f.settings) == 0 {
		return nil, nil
	}
	settings := map[string]string{}
	for _, setting := range f.settings {
		name, value, ok := strings.Cut(setting, "=")
		if name = sqlscan.Fold(strings.TrimSpace(name)); !ok || name == "" {
			return nil, errors.New("--setting must look like name=value")
		}
		if earlier, ok := settings[name]; ok && earlier != value {
			return nil, fmt.Errorf("--setting gives two values for %s", name)
		}
		settings[name] = value
	}
	if zone, ok := settings["timezone"]; ok && f.given("timezone") && zone != f.connection.TimeZone {
		return nil, errors.New("--timezone and --setting give two time zones")
	}
	return settings, nil
}

var offsetZone = regexp.MustCompile(`^(?i)(UTC|GMT)?([+-]?)(\d\d?)(:[0-5]\d)?$`)

// zoneWarning explains a zone whose sign PostgreSQL reads by the POSIX rule, in which plus means west of Greenwich.
// It returns "" for any other zone. A bare number of hours, such as +02, has the usual sign.
func zoneWarning(zone string) string {
	m := offsetZone.FindStringSubmatch(strings.TrimSpace(zone))
	if m == nil || m[1] == "" && m[4] == "" {
		return ""
	}
	hours, _ := strconv.Atoi(m[3]) // the pattern lets only digits through
	offset := fmt.Sprintf("%02d%s", hours, strings.TrimSuffix(m[4], ":00"))
	if offset == "00" {
		return ""
	}
	meant, printed := "+"+offset, "-"+offset
	if m[2] == "-" {
		meant, printed = printed, meant
	}
	spelling := meant
	if strings.Contains(offset, ":") {
		spelling = "'<" + meant + ">" + printed + "'"
	}
	return fmt.Sprintf("in the time zone %s times print with %s, since PostgreSQL reads that sign as POSIX does. "+
		"For %s, write --timezone=%s or a name such as Europe/Berlin", zone, printed, meant, spelling)
}
