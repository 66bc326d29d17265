package connect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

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
