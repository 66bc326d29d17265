package connect

import (
	"os"
	"path/filepath"
	"runtime"
)

// refusedVariables make pgx refuse to connect, whatever the connection string says. This package honours the first
// three itself, and the others are for logins that it does not offer.
var refusedVariables = []string{"PGREQUIREPEER", "PGSSLCRL", "PGSSLCRLDIR", "PGGSSLIB", "PGOAUTHCAFILE"}

// TakeVariables removes the variables that pgx refuses from the process's environment, and returns them for
// Options.Taken. A program calls it once, before it connects.
func TakeVariables() map[string]string {
	taken := map[string]string{}
	for _, name := range refusedVariables {
		taken[name] = os.Getenv(name)
		_ = os.Unsetenv(name) // if it stays, pgx refuses it by name
	}
	return taken
}

// userFile returns the path of one of libpq's files in the user's folder, or "" if there is no such folder.
func userFile(unixName, windowsName string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "postgresql", windowsName)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, unixName)
}
