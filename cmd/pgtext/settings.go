package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// parseSettings reads --setting. The names of settings ignore case, so they are returned in lower case.
// It also gives --timezone the server's spelling.
func (f *exportFlags) parseSettings() (_ map[string]string, err error) {
	settings := map[string]string{}
	for _, setting := range f.settings {
		name, value, ok := strings.Cut(setting, "=")
		name = sqlscan.Fold(strings.TrimSpace(name))
		if !ok || name == "" {
			return nil, errors.New("--setting must look like name=value")
		}
		if name == "timezone" {
			value, err = serverZone(value)
			if err != nil {
				return nil, err
			}
		}
		if earlier, ok := settings[name]; ok && earlier != value {
			return nil, fmt.Errorf("--setting gives two values for %s", name)
		}
		settings[name] = value
	}
	f.connection.TimeZone, err = serverZone(f.connection.TimeZone)
	if err != nil {
		return nil, err
	}
	if zone, ok := settings["timezone"]; ok && f.given("timezone") && zone != f.connection.TimeZone {
		return nil, errors.New("--timezone and --setting give two time zones")
	}
	return settings, nil
}

// offsetZone matches a zone such as +02:00, -0330 or UTC+2. Its groups are the letters, the sign, the hours and the minutes.
var offsetZone = regexp.MustCompile(`^(?i)\s*([a-z]*)\s*([+-]?)\s*(\d\d?)(?::?(\d\d)(?::00)?)?\s*$`)

// serverZone spells an ISO offset so that the server takes plus for east, and not as POSIX does for west.
func serverZone(zone string) (string, error) {
	m := offsetZone.FindStringSubmatch(zone)
	if m == nil {
		return zone, nil
	}
	prefix := strings.ToUpper(m[1])
	sign := m[2]
	offset := fmt.Sprintf("%02s:%02s", m[3], m[4])
	isoSign, posixSign := "+", "-"
	if sign == "-" {
		isoSign, posixSign = "-", "+"
	}
	switch {
	case strings.Trim(offset, "0:") == "":
		return "UTC", nil
	case prefix != "" && sign == "" && prefix != "UTC" && prefix != "GMT": // such as EST5
		return zone, nil
	case prefix != "":
		return "", fmt.Errorf("PostgreSQL reads the time zone %s as %s, and most people as %s: write the one that you mean", zone, posixSign+offset, isoSign+offset)
	case offset[:2] > "15" || offset[3] > '5':
		return "", fmt.Errorf("the time zone %s is no offset from -15:59 to +15:59", zone)
	}
	offset = strings.TrimSuffix(offset, ":00")
	return "<" + isoSign + offset + ">" + posixSign + offset, nil
}
