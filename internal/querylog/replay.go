package querylog

import (
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqlscan"
)

// replay returns the statement to paste into psql, or "" if the record has none.
func (e *Entry) replay(literals []string, err error) string {
	switch {
	case e.isCommand && e.sql == "COMMIT" && err != nil:
		return "ROLLBACK;" // what made the transaction fail may not happen again, and the replay must not commit it
	case e.replayable:
		return e.inline(literals)
	case e.conn.opts.Begin && e.txID != 0:
		return "{no replay};" // the syntax error keeps the rest of the transaction from committing without this part
	}
	return ""
}

// inline replaces parameters by literals. Like a parameter, a quoted literal takes its type from where it stands.
func (e *Entry) inline(literals []string) string {
	var last sqlscan.Token // that is not blank
	end := 0               // of that token in e.buf
	afterBy := false       // an ORDER BY or GROUP BY has begun
	for i, t := range e.tokens {
		text, rest := t.Text, e.tokens[i+1:]
		afterBy = afterBy || t.Is("by")
		if n := e.argumentOf(t); n >= 0 {
			text = e.inPlace(n, literals[n], afterBy && (last.Is("by") || last.Is(",")), rest)
			if i > 0 && e.tokens[i-1].Is(":") {
				text = " " + text // psql would take :'USER' for its variable of that name
			}
		} else if e.backslashes && needsE(last, t, rest) {
			text = "E" + text
			if i > 0 && e.tokens[i-1].Kind != sqlscan.Blank && last.Kind != sqlscan.Symbol {
				text = " " + text
			}
		}
		e.buf = append(e.buf, text...)
		if t.Kind != sqlscan.Blank {
			last, end = t, len(e.buf)
		}
	}
	if !last.Is(";") {
		e.buf = slices.Insert(e.buf, end, ';') // before a last comment, which would swallow it
	}
	return string(e.buf)
}

// inPlace returns what argument n's literal needs around it to mean the same as the parameter before rest.
func (e *Entry) inPlace(n int, literal string, isSortKey bool, rest []sqlscan.Token) string {
	arg, next := &e.args[n], firstNonBlank(rest)
	// A parameter has one type in all its places. ORDER BY refuses a bare literal. A literal interval
	// without a unit takes one from its column, as a parameter does not.
	needsType := e.uses[n] > 1 || isSortKey || arg.Type == "interval" && !strings.Contains(arg.Text, ":")
	switch {
	case needsType && arg.Type != "":
		// Without quotes, bit and char would mean a length of 1.
		return "(" + literal + "::" + sqlscan.QuoteName(arg.Type) + ")"
	case next.Is("[") || next.Is("."):
		return "(" + literal + ")"
	case len(rest) > 0 && rest[0].Kind == sqlscan.Word:
		return literal + " "
	}
	return literal
}

// needsE reports whether t is a plain literal whose backslashes are escapes only because of the session's setting.
// With an E they are escapes in whatever session replays it. A literal that goes on in another on the next line
// takes the E on its first part. One in N, B or X quotes can take none.
func needsE(last, t sqlscan.Token, rest []sqlscan.Token) bool {
	return t.Kind == sqlscan.String && t.Text[0] == '\'' &&
		last.Kind != sqlscan.String && !last.Is("n") && !last.Is("b") && !last.Is("x") &&
		(strings.Contains(t.Text, `\`) || firstNonBlank(rest).Kind == sqlscan.String)
}

func firstNonBlank(tokens []sqlscan.Token) sqlscan.Token {
	for _, t := range tokens {
		if t.Kind != sqlscan.Blank {
			return t
		}
	}
	return sqlscan.Token{}
}
