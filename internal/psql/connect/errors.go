package connect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgtext/pgtext/internal/sqltext/dsn"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// parseError leaves out the connection string, which pgx quotes. It also drops the cause of a syntax error if that
// could quote a password: a parser cannot tell where one ends in a string that it has failed to read.
func parseError(connString string, err error) error {
	cause := err.Error()
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		unquoted := *parseErr
		unquoted.ConnString = ""
		cause = strings.TrimPrefix(unquoted.Error(), "cannot parse ``: ")
	}
	if strings.HasPrefix(cause, "failed to parse as") && secret.In(connString) {
		return errors.New("the connection string is not valid (the cause is not shown, since it may quote the password): " +
			"check that special characters are quoted or percent-encoded")
	}
	return fmt.Errorf("the connection string is not valid: %s", cause)
}

// hasMisplacedPassword reports whether a slip has put a password in the user's or the database's name. The server
// quotes those in its errors, cut to 63 bytes, and what is left may no longer look like a secret.
func hasMisplacedPassword(connString string, config *pgx.ConnConfig) bool {
	return secret.In(config.User) || secret.In(config.Database) || dsn.IsURL(connString) && strings.Contains(config.Database, "@")
}

func (s *settings) withoutMisplacedPassword(err error) error {
	if err == nil || !s.misplaced {
		return err
	}
	return errors.New("cannot connect, and the cause is not shown, since the user's or the database's name seems to hold a password: " +
		"check the connection string, and that special characters are quoted or percent-encoded")
}
