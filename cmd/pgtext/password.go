package main

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/term"
)

// askPassword reads from the terminal itself, since stdin may hold the query.
func askPassword(ctx context.Context, user string) (string, error) {
	name := "/dev/tty"
	if runtime.GOOS == "windows" {
		name = "CONIN$"
	}
	terminal, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return "", fmt.Errorf("the server wants a password, and there is no terminal to ask on: %w", err)
	}
	defer terminal.Close()
	fd := int(terminal.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}

	fmt.Fprintf(os.Stderr, "Password for user %s: ", user)
	defer fmt.Fprintln(os.Stderr)
	var password []byte
	read := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(fd)
		read <- err
	}()
	select {
	case err := <-read:
		return string(password), err
	case <-ctx.Done():
		_ = term.Restore(fd, before) // turns the echo back on; the process is about to end either way
		return "", ctx.Err()
	}
}
