package connect

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// refusedVariables make pgx refuse to connect, whatever the connection string says. This package honours the first
// three itself, and the others are for logins that it does not offer.
var refusedVariables = []string{"PGREQUIREPEER", "PGSSLCRL", "PGSSLCRLDIR", "PGGSSLIB", "PGOAUTHCAFILE"}

// environment is locked while any of those variables is unset.
var environment sync.Mutex

func getenv(name string) string {
	environment.Lock()
	defer environment.Unlock()
	return os.Getenv(name)
}

// hideRefusedVariables unsets them until restore is called, since pgx takes no environment but the process's.
// They must come back for the program that pgtext snapshot runs.
func hideRefusedVariables() (restore func()) {
	environment.Lock()
	hidden := map[string]string{}
	for _, name := range refusedVariables {
		if value := os.Getenv(name); value != "" {
			hidden[name] = value
			_ = os.Unsetenv(name) // if it stays, pgx refuses it by name
		}
	}
	if len(hidden) == 0 {
		environment.Unlock() // so that connections open in parallel
		return func() {}
	}
	return func() {
		defer environment.Unlock()
		for name, value := range hidden {
			_ = os.Setenv(name, value) // it was valid a moment ago
		}
	}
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
