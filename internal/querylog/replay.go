package querylog

import (
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// replay returns the statement to paste into psql, or "" if the record has none.
func (e *Entry) replay(literals []string, err error) string {
	switch {
	case e.replayable && e.sql == "COMMIT" && err != nil:
		return "ROLLBACK;" // what made the transaction fail may not happen again, and the replay must not commit it
	case e.replayable:
		return e.inline(literals)
	case e.conn.opts.Begin && e.txID != 0:
		return "{no replay};" // the syntax error keeps the rest of the transaction from committing without this part
	}
	return ""
}

// A template is a statement that ends in a semicolon, with a gap for each use of a parameter.
type template struct {
	gaps   []gap
	end    string        // the text after the last gap
	params map[int]param // by number
}

type param struct {
	uses int
	cast string // at its first use, which settles its type
}

type gap struct {
	before, param string
	number        int
	// What stands around the parameter decides what a literal needs in order to mean the same.
	isSortKey, isSubscripted, touchesWord bool
}

func newTemplate(sql string, backslashes bool) *template {
	tokens := slices.Collect(sqlscan.TokensWith(sql, backslashes))
	tmpl := &template{params: map[int]param{}}
	var text []byte        // since the last gap
	var last sqlscan.Token // that is not blank
	end := 0               // of that token in text
	afterBy := false       // an ORDER BY or GROUP BY has begun
	for i, t := range tokens {
		rest := tokens[i+1:]
		afterBy = afterBy || t.Is("by")
		switch {
		case t.Kind == sqlscan.Param:
			next, _ := firstNonBlank(rest)
			if i > 0 && tokens[i-1].Is(":") {
				text = append(text, ' ') // psql would take :'USER' for its variable of that name
			}
			p := tmpl.params[t.Number()]
			if p.uses++; p.uses == 1 {
				p.cast = castAt(rest)
			}
			tmpl.params[t.Number()] = p
			tmpl.gaps = append(tmpl.gaps, gap{
				before: string(text), param: t.Text, number: t.Number(), isSortKey: afterBy && (last.Is("by") || last.Is(",")),
				isSubscripted: next.Is("[") || next.Is("."), touchesWord: len(rest) > 0 && rest[0].Kind == sqlscan.Word,
			})
			text = text[:0]
		case backslashes && t.Kind == sqlscan.String && needsE(last, t, rest):
			if i > 0 && tokens[i-1].Kind != sqlscan.Blank && last.Kind != sqlscan.Symbol {
				text = append(text, ' ')
			}
			text = append(append(text, 'E'), t.Text...)
		default:
			text = append(text, t.Text...)
		}
		if t.Kind != sqlscan.Blank {
			last, end = t, len(text)
		}
	}
	if !last.Is(";") {
		text = slices.Insert(text, end, ';') // before a last comment, which would swallow it
	}
	tmpl.end = string(text)
	return tmpl
}

// inline replaces parameters by literals. Like a parameter, a quoted literal takes its type from where it stands.
func (e *Entry) inline(literals []string) string {
	tmpl := e.statement.replayTemplate()
	replay := make([]byte, 0, 256) // on the stack, for most statements
	for i := range tmpl.gaps {
		g := &tmpl.gaps[i]
		text := g.param
		if 1 <= g.number && g.number <= len(literals) {
			text = g.fill(literals[g.number-1], &e.sent.Args[g.number-1], tmpl.params[g.number].uses)
		}
		replay = append(append(replay, g.before...), text...)
	}
	return string(append(replay, tmpl.end...))
}

// fill returns an argument's literal with what it needs around it to mean the same as the parameter.
func (g *gap) fill(literal string, arg *Arg, uses int) string {
	// A parameter has one type in all its places. ORDER BY refuses a bare literal. A literal interval
	// without a unit takes one from its column, as a parameter does not.
	needsType := uses > 1 || g.isSortKey || arg.Type == "interval" && !strings.Contains(arg.Text, ":")
	switch {
	case needsType && arg.Type != "":
		// Without quotes, bit and char would mean a length of 1.
		return "(" + literal + "::" + sqlscan.QuoteName(arg.Type) + ")"
	case g.isSubscripted:
		return "(" + literal + ")"
	case g.touchesWord:
		return literal + " "
	}
	return literal
}

// needsE reports whether the literal t is a plain one whose backslashes are escapes only because of the session's setting.
// With an E they are escapes in whatever session replays it. A literal that goes on in another on the next line
// takes the E on its first part. One in N, B or X quotes can take none.
func needsE(last, t sqlscan.Token, rest []sqlscan.Token) bool {
	next, _ := firstNonBlank(rest)
	return t.Text[0] == '\'' && last.Kind != sqlscan.String && !last.Is("n") && !last.Is("b") && !last.Is("x") &&
		(strings.Contains(t.Text, `\`) || next.Kind == sqlscan.String)
}

// castAt returns the type in the cast that tokens start with, such as "text" or "bytea[]", or "" if they start with none.
func castAt(tokens []sqlscan.Token) string {
	if first, rest := firstNonBlank(tokens); first.Is(":") && len(rest) > 0 && rest[0].Is(":") {
		name, rest := firstNonBlank(rest[1:])
		if after, _ := firstNonBlank(rest); after.Is("[") {
			name.Text += "[]"
		}
		return sqlscan.Fold(name.Text)
	}
	return ""
}

func firstNonBlank(tokens []sqlscan.Token) (_ sqlscan.Token, rest []sqlscan.Token) {
	for i, t := range tokens {
		if t.Kind != sqlscan.Blank {
			return t, tokens[i+1:]
		}
	}
	return sqlscan.Token{}, nil
}
