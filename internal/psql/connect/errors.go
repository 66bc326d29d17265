package connect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// ErrTLSFiles is in the error of a first connection whose certificates, keys or revocation lists cannot be used.
// That is a mistake in the settings, though it shows only once a server has agreed to TLS.
var ErrTLSFiles = errors.New("the TLS settings cannot be used")

// A loginError words pgx's error for a user, with a line for each attempt that has failed.
type loginError struct{ cause error }

func (e loginError) Unwrap() error { return e.cause }

func (e loginError) Error() string {
	var lines []string
	for _, attempt := range attemptsIn(e.cause) {
		line := fmt.Sprintf("cannot connect to %s as %s: %v", placeName(attempt.Info), attempt.Info.User, attempt.Err)
		if !slices.Contains(lines, line) { // with sslmode=prefer, the same failure comes with TLS and without
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return "cannot connect: " + e.cause.Error()
	}
	return strings.Join(lines, "\n")
}

// attemptsIn returns the failures that pgx has joined in err, in their order.
func attemptsIn(err error) (attempts []*pgconn.ConnectionError) {
	switch e := err.(type) { //nolint:errorlint // it walks the tree itself, since errors.As finds only the first
	case *pgconn.ConnectionError:
		attempts = append(attempts, e)
	case interface{ Unwrap() []error }:
		for _, inner := range e.Unwrap() {
			attempts = append(attempts, attemptsIn(inner)...)
		}
	case interface{ Unwrap() error }:
		attempts = attemptsIn(e.Unwrap())
	}
	return attempts
}

// placeName returns the address of an attempt, with the host's name if that says more.
func placeName(info pgconn.ConnectionInfo) string {
	switch {
	case info.Address == "":
		return info.Host
	case strings.Contains(info.Address, info.Host):
		return info.Address
	}
	return fmt.Sprintf("%s (%s)", info.Host, info.Address)
}

// withTLSFiles returns ErrTLSFiles with the cause if that is why a login has failed, and otherwise err.
func withTLSFiles(err error) error {
	for _, attempt := range attemptsIn(err) {
		if attempt.Phase == "tls-config" {
			return fmt.Errorf("%w: %w", ErrTLSFiles, cmp.Or(errors.Unwrap(attempt.Err), attempt.Err))
		}
	}
	return err
}

// parseError drops the cause if that could quote a password. A parser cannot tell where one ends in a string that it
// has failed to read.
func parseError(connString string, err error) error {
	if inner, ok := errors.AsType[*pgconn.ConnectionError](err); ok {
		err = inner.Err
	}
	if strings.Contains(err.Error(), `"`) && secret.In(connString) {
		return errors.New("the connection string is not valid (the cause is not shown, since it may quote the password): " +
			"check that special characters are quoted or percent-encoded")
	}
	return fmt.Errorf("the connection string is not valid, or a PG variable is not: %w", err)
}

// hasMisplacedPassword reports whether a slip has put a password in the user's or the database's name. The server
// quotes those in its errors, cut to 63 bytes, and what is left may no longer look like a secret.
func hasMisplacedPassword(connString string, k keys) bool {
	return secret.In(k["user"]) || secret.In(k["dbname"]) || dsn.IsURL(connString) && strings.Contains(k["dbname"], "@")
}

func (s *settings) withoutMisplacedPassword(err error) error {
	if err == nil || !s.misplaced {
		return err
	}
	return errors.New("cannot connect, and the cause is not shown, since the user's or the database's name seems to hold a password: " +
		"check the connection string, and that special characters are quoted or percent-encoded")
}
