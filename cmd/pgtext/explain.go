package main

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/pgtext/pgtext/internal/psql"
	"github.com/pgtext/pgtext/internal/servererror"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
)

// explain adds to a server's error what psql would show: its place in the SQL, the detail and the hint.
// The place may be in one of the named queries.
func explain(err error, named ...psql.Statement) error {
	server := servererror.FieldsOf(err)
	sql, place := locate(err, named)
	hint := cmp.Or(ownHint(err, sql), server.Hint)
	if errors.Is(err, driver.ErrBadConn) {
		err = fmt.Errorf("the connection to the server was lost: %w", err)
	}
	if place != "" {
		err = errors.New(pqPosition.ReplaceAllString(err.Error(), "$1"))
	}
	return fmt.Errorf("%w%s%s", err, place, detailAndHint(server.Detail, hint))
}

// locate returns the user's SQL that an error is about, and lines that point at its place there. Either may be empty.
func locate(err error, named []psql.Statement) (sql, place string) {
	if e, ok := errors.AsType[psql.StatementError](err); ok {
		label := func(line int) string { return fmt.Sprint("LINE ", e.Line+line-1) }
		return e.SQL, pointAt(e.SQL, servererror.FieldsOf(err).Position, label)
	}
	e, ok := errors.AsType[*servererror.WhereError](err)
	if !ok {
		return "", ""
	}
	label := func(line int) string {
		for _, query := range named {
			if query.SQL == e.Where {
				return fmt.Sprint(query.Source, ", LINE ", query.Line+line-1)
			}
		}
		return "--where"
	}
	return e.Where, pointAt(e.Where, e.Position, label)
}

// ownHint returns advice in the command's terms, or "" if it has none that is better than the server's.
func ownHint(err error, sql string) string {
	const syntaxError, readOnlyTransaction = "42601", "25006"
	server := servererror.FieldsOf(err)
	_, inScript := errors.AsType[psql.StatementError](err)
	switch {
	case server.Code == readOnlyTransaction && inScript:
		return "The export runs in a read-only transaction. Add --read-write to let the SQL write, even to a temporary table."
	case server.Code == syntaxError && strings.ContainsFunc(sql, isOddSpace):
		return "The query has an invisible character, such as a no-break space, which SQL takes for part of a name."
	case server.Code == syntaxError && strings.Contains(server.Message, `":"`):
		return "If this is a variable of psql's, give it a value with -v."
	case servererror.IsTimeout(err):
		return "To lift the limit for this export, add --setting statement_timeout=0."
	}
	return ""
}

// pqPosition matches the place that lib/pq adds to its errors. That counts in the SQL that was sent, which is not
// the user's file or condition.
var pqPosition = regexp.MustCompile(` at (?:column \d+|position \d+:\d+)( \(\w{5}\))`)

func detailAndHint(detail, hint string) (lines string) {
	if detail != "" {
		lines += "\nDETAIL: " + detail
	}
	if hint != "" {
		lines += "\nHINT: " + hint
	}
	return lines
}

func isOddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, unicode.Z, unicode.Cf) }

// pointAt shows the line of a position, which counts characters from 1, with a caret under it.
func pointAt(sql string, position int, labelFor func(line int) string) string {
	runes := []rune(sql)
	if position < 1 || position > len(runes)+1 {
		return ""
	}
	before, after := string(runes[:position-1]), string(runes[position-1:])
	label := labelFor(1+strings.Count(before, "\n")) + ": "
	after, _, _ = strings.Cut(after, "\n")
	before = before[strings.LastIndexByte(before, '\n')+1:]
	// An excerpt could cut a password off from the words by which it is known.
	if secret.In(sql) && !strings.Contains(secret.Hide(sql), before+after) {
		return "\n" + label + "(not shown, since it may hold a password)"
	}
	left, right := []rune(before), []rune(after)
	const reach = 60
	if len(left) > reach {
		left = append([]rune("..."), left[len(left)-reach:]...)
	}
	if len(right) > reach {
		right = append(right[:reach], []rune("...")...)
	}
	line := strings.ReplaceAll(string(left)+string(right), "\t", " ")
	return "\n" + label + line + "\n" + strings.Repeat(" ", len(label)+len(left)) + "^"
}
