package main

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/lib/pq"
)

// explain adds to a server's error what psql would show: its place in the query, the detail and the hint.
func explain(err error, query string) error {
	var position int
	var detail, hint, code string
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		position, detail, hint, code = int(e.Position), e.Detail, e.Hint, e.Code
	} else if e, ok := errors.AsType[*pq.Error](err); ok {
		position, _ = strconv.Atoi(e.Position) // 0 if there is none
		detail, hint, code = e.Detail, e.Hint, e.SQLState()
	}
	if code == "25006" && query != "" {
		hint = "The export runs in a read-only transaction. Add --read-write to let the query write."
	}
	if code == "42601" && strings.ContainsFunc(query, isOddSpace) {
		hint = "The query has an invisible character, such as a no-break space, which SQL takes for part of a name."
	}
	if errors.Is(err, driver.ErrBadConn) {
		err = fmt.Errorf("the connection to the server was lost: %w", err)
	}
	more := pointAt(query, position)
	if detail != "" {
		more += "\nDETAIL: " + detail
	}
	if hint != "" {
		more += "\nHINT: " + hint
	}
	return fmt.Errorf("%w%s", err, more)
}

func isOddSpace(r rune) bool { return r > unicode.MaxASCII && unicode.In(r, unicode.Z, unicode.Cf) }

// pointAt shows the line of a position, which counts characters from 1, with a caret under it.
func pointAt(query string, position int) string {
	runes := []rune(query)
	if query == "" || position < 1 || position > len(runes)+1 {
		return ""
	}
	before, after := string(runes[:position-1]), string(runes[position-1:])
	label := fmt.Sprintf("LINE %d: ", lineOf(before, len(before)))
	after, _, _ = strings.Cut(after, "\n")
	left, right := []rune(before[strings.LastIndexByte(before, '\n')+1:]), []rune(after)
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
