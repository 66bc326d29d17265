package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A statement is one SQL statement of a -c or -f, without its semicolon.
type statement struct {
	sql    string
	source string // the file's name, or -c
	line   int    // of the source, on which sql starts
}

// readStatements returns the statements of every -c and -f, in their order.
func (f *exportFlags) readStatements(ctx context.Context, vars variables) (all []statement, err error) {
	defer exitIfStuck(ctx)() // a file may be stdin or a pipe
	for _, source := range f.sources {
		name, text := "-c", source.text
		if source.isFile {
			if name, text, err = readQueryFile(source.text); err != nil {
				return nil, err
			}
		}
		if text, err = vars.expand(text); err != nil {
			return nil, fmt.Errorf("%s %w", name, err)
		}
		statements, err := splitStatements(name, text)
		if err != nil {
			return nil, err
		}
		all = append(all, statements...)
	}
	for _, s := range all {
		if err := s.check(); err != nil {
			return nil, err
		}
	}
	if n := sqlscan.Parameters(all[len(all)-1].sql); n != len(f.params) {
		return nil, fmt.Errorf("the query takes %d parameters, but --param gives %d", n, len(f.params))
	}
	return all, nil
}

// splitStatements cuts where psql does: at each semicolon outside quotes, comments, parentheses and BEGIN ATOMIC.
func splitStatements(source, text string) (statements []statement, _ error) {
	var (
		start, end, offset int // of the statement, of its last token's end, and of the token at hand
		line               = 1 // of start
		parens, blocks     int
		previous           sqlscan.Token
	)
	for t := range sqlscan.Tokens(text) {
		offset += len(t.Text)
		switch {
		case t.Kind == sqlscan.Blank:
			continue
		case t.Is(`\`):
			return nil, fmt.Errorf("%s has a psql command on line %d: only SQL can be exported", source, lineOf(text, offset))
		case t.Is(";") && parens == 0 && blocks == 0:
			if end > start {
				statements = append(statements, statement{text[start:end], source, line})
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
		end, previous = offset, t
	}
	if end > start {
		// The rest stays, since it may be a comment that is never closed, which the server must refuse.
		statements = append(statements, statement{text[start:], source, line})
	}
	if len(statements) == 0 {
		return nil, fmt.Errorf("%s is empty: it has no SQL statement", source)
	}
	return statements, nil
}

// check refuses COPY, and the statements that would end the transaction, and with it its being read-only.
func (s statement) check() error {
	var words []string
	for t := range sqlscan.Tokens(s.sql) {
		if t.Kind != sqlscan.Blank {
			if words = append(words, strings.ToUpper(t.Text)); len(words) == 2 {
				break
			}
		}
	}
	switch {
	case words[0] == "COPY":
		return fmt.Errorf("%s is a COPY statement: give the query alone, and the options as flags", s.place())
	case slices.Contains([]string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT"}, words[0]),
		slices.Equal(words, []string{"PREPARE", "TRANSACTION"}):
		return fmt.Errorf("%s starts or ends a transaction: leave it out, since all the statements run in one", s.place())
	}
	return nil
}

// place says where the statement's first word is.
func (s statement) place() string {
	line := s.line
	for t := range sqlscan.Tokens(s.sql) {
		if t.Kind != sqlscan.Blank {
			break
		}
		line += strings.Count(t.Text, "\n")
	}
	return fmt.Sprintf("the statement on line %d of %s", line, s.source)
}

// onlySetsConfig reports whether the statement is a SELECT of nothing but calls of set_config.
func (s statement) onlySetsConfig() bool {
	depth, startsItem, first := 0, true, true
	for t := range sqlscan.Tokens(s.sql) {
		switch {
		case t.Kind == sqlscan.Blank:
		case first:
			if first = false; !t.Is("select") {
				return false
			}
		case startsItem && (t.Is("pg_catalog") || t.Is(".")):
		case startsItem:
			if startsItem = false; !t.Is("set_config") {
				return false
			}
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case depth == 0 && t.Is("from"):
			return true
		case depth == 0 && t.Is(","):
			startsItem = true
		}
	}
	return !startsItem
}

func lineOf(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
