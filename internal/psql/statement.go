package psql

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A Statement is one SQL statement of a script, without its semicolon. One without SQL is an \echo.
type Statement struct {
	SQL    string
	Source string // the file's name, or the flag
	Line   int    // of the source, on which SQL starts
	end    int    // the offset after its semicolon
	echo   string
}

// A StatementError tells which statement has failed.
type StatementError struct {
	error
	Statement
}

func (e StatementError) Unwrap() error { return e.error }

// Blame returns err as a StatementError of this statement, unless it is nil or is a StatementError already.
func (s Statement) Blame(err error) error {
	if _, blamed := errors.AsType[StatementError](err); err == nil || blamed {
		return err
	}
	return StatementError{err, s}
}

// split cuts where psql does: at each semicolon outside quotes, comments, parentheses and BEGIN ATOMIC.
func split(source, text string) (statements []Statement, _ error) {
	var (
		start, end     int // of the statement so far
		offset         int // just after the token at hand
		line           = 1 // on which the statement starts
		parens, blocks int // that are open
		previous       sqlscan.Token
	)
	for t := range sqlscan.Tokens(text) {
		offset += len(t.Text)
		switch {
		case t.Kind == sqlscan.Blank:
			continue
		case t.Is(`\`):
			return nil, fmt.Errorf("line %d of %s: a variable's value holds a psql command", lineOf(text, offset), source)
		case t.Is(";") && parens == 0 && blocks == 0:
			if end > start {
				statements = append(statements, Statement{SQL: text[start:end], Source: source, Line: line, end: offset})
			}
			line += strings.Count(text[start:offset], "\n")
			start = offset
		case t.Is("("):
			parens++
		case t.Is(")") && parens > 0:
			parens--
		case t.Is("atomic") && previous.Is("begin"), t.Is("case") && blocks > 0:
			blocks++
		case t.Is("end") && blocks > 0:
			blocks--
		}
		end = offset
		previous = t
	}
	if end > start {
		// The rest stays, since it may be a comment that is never closed, which the server must refuse.
		statements = append(statements, Statement{SQL: text[start:], Source: source, Line: line, end: offset})
	}
	return statements, nil
}

// place says where the statement's first word is.
func (s Statement) place() string {
	line := s.Line
	for t := range sqlscan.Tokens(s.SQL) {
		if t.Kind != sqlscan.Blank {
			break
		}
		line += strings.Count(t.Text, "\n")
	}
	return fmt.Sprintf("the statement on line %d of %s", line, s.Source)
}
