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
func findService(name, userChoice string) (file string, service keys, _ error) {
	files := []string{cmp.Or(userChoice, userFile(".pg_service.conf", ".pg_service.conf"))}
	if dir := os.Getenv("PGSYSCONFDIR"); dir != "" {
		files = append(files, filepath.Join(dir, "pg_service.conf"))
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil && (file == userChoice || !errors.Is(err, os.ErrNotExist)) {
			return "", nil, fmt.Errorf("cannot read the service file: %w", err)
		}
		// As in libpq, the first of two equal keys holds. pgx, which finds the file's other faults, would take the last.
		service, inside, sections := keys{}, false, 0
		for line := range strings.Lines(string(text)) {
			key, value, hasValue := strings.Cut(line, "=")
			key = strings.TrimSpace(key)
			switch _, seen := service[key]; {
			case strings.HasPrefix(key, "["):
				if inside = key == "["+name+"]"; inside {
					sections++
				}
			case !inside || !hasValue || seen || strings.HasPrefix(key, "#"):
			case sections > 1: // libpq would ignore this key, and pgx cannot be made to
				return "", nil, fmt.Errorf("%s defines the service %q twice: remove one", file, name)
			default:
				service[key] = strings.TrimSpace(value)
			}
		}
		if sections > 0 {
			return file, service, nil
		}
	}
	return "", nil, fmt.Errorf("service %q is not defined in %s", name, strings.Join(files, " or "))
}
