package main

import (
	"os"
	"testing"

	"github.com/pgtext/pgtext/internal/testing/pgtest"
)

// beTheCommand makes the test binary run as pgtext, so that exits, signals and pipes are real.
const beTheCommand = "PGTEXT_TEST_BE_THE_COMMAND"

var check = pgtest.Check

func TestMain(m *testing.M) {
	if os.Getenv(beTheCommand) != "" {
		main()
	}
	pgtest.Main(m)
}
