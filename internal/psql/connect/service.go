package connect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// findService looks in the user's file and then in the system's.
//
// pgx could read a service too, but it refuses one with a key that it lacks, takes the last of two equal keys, and
// reads the system's file only if the user has none.
func findService(name, userChoice string) (keys, error) {
	files := []string{cmp.Or(userChoice, userFile(".pg_service.conf", ".pg_service.conf"))}
	if dir := os.Getenv("PGSYSCONFDIR"); dir != "" {
		files = append(files, filepath.Join(dir, "pg_service.conf"))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil && (file == userChoice || !errors.Is(err, os.ErrNotExist)) {
			return nil, fmt.Errorf("cannot read the service file: %w", err)
		}
		service, err := parseService(string(text), name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if service != nil {
			return service, nil
		}
	}
	return nil, fmt.Errorf("service %q is not defined in %s", name, strings.Join(files, " or "))
}

// parseService returns the keys of the first section with that name, or nil if there is none.
// As in libpq, the first of two equal keys holds.
func parseService(text, name string) (keys, error) {
	var service keys
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if service == nil {
			if strings.HasPrefix(line, "["+name+"]") { // libpq ignores the rest of the line
				service = keys{}
			}
			continue
		}
		if strings.HasPrefix(line, "[") {
			break
		}
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		key, value, hasValue := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		if !hasValue || key == "service" || strings.ContainsAny(key, " \t:&") {
			return nil, fmt.Errorf("line %d is not a key and its value, or names another service", i+1)
		}
		if _, seen := service[key]; !seen {
			service[key] = strings.TrimSpace(value)
		}
	}
	return service, nil
}
