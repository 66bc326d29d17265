package querylog

import (
	"slices"
	"strings"

	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// A template is a statement that ends in a semicolon, with a gap for each use of a parameter.
type template struct {
	gaps   []gap
	end    string        // the text after the last gap
	params map[int]param // by number
}

// A param is what a statement's text tells about one of its parameters.
type param struct {
	uses int
	cast string // at its first use, which settles its type
}

// A gap is one use of a parameter.
type gap struct {
	before string // the text since the last gap
	param  string // as it is written, such as $1
	number int
	uses   int // of this parameter, in the whole statement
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
			p.uses++
			if p.uses == 1 {
				p.cast = castAt(rest)
			}
			tmpl.params[t.Number()] = p
			tmpl.gaps = append(tmpl.gaps, gap{
				before:        string(text),
				param:         t.Text,
				number:        t.Number(),
				isSortKey:     afterBy && (last.Is("by") || last.Is(",")),
				isSubscripted: next.Is("[") || next.Is("."),
				touchesWord:   len(rest) > 0 && rest[0].Kind == sqlscan.Word,
			})
			text = text[:0]
		case backslashes && t.Kind == sqlscan.String && needsE(last, t, rest):
			if i > 0 && tokens[i-1].Kind != sqlscan.Blank && last.Kind != sqlscan.Symbol {
				text = append(text, ' ')
			}
			text = append(text, 'E')
			text = append(text, t.Text...)
		default:
			text = append(text, t.Text...)
		}
		if t.Kind != sqlscan.Blank {
			last = t
			end = len(text)
		}
	}
	if !last.Is(";") {
		text = slices.Insert(text, end, ';') // before a last comment, which would swallow it
	}
	for i, g := range tmpl.gaps {
		tmpl.gaps[i].uses = tmpl.params[g.number].uses
	}
	tmpl.end = string(text)
	return tmpl
}

// appendFilled appends the statement with literals for its parameters. The literals are in buf already.
// Like a parameter, a quoted literal takes its type from where it stands.
func (t *template) appendFilled(buf []byte, args []Arg) []byte {
	for i := range t.gaps {
		g := &t.gaps[i]
		buf = append(buf, g.before...)
		if 1 <= g.number && g.number <= len(args) {
			buf = g.appendFilled(buf, &args[g.number-1])
		} else {
			buf = append(buf, g.param...)
		}
	}
	return append(buf, t.end...)
}

// appendFilled appends an argument's literal with what it needs around it to mean the same as the parameter.
func (g *gap) appendFilled(buf []byte, arg *Arg) []byte {
	literal := buf[arg.start:arg.end]
	// A parameter has one type in all its places. ORDER BY refuses a bare literal. A literal interval
	// without a unit takes one from its column, as a parameter does not.
	needsType := g.uses > 1 || g.isSortKey || arg.Type == "interval" && !strings.Contains(arg.Text, ":")
	var before, after string
	switch {
	case needsType && arg.Type != "":
		before, after = "(", "::"+sqlscan.QuoteName(arg.Type)+")" // without quotes, bit and char would mean a length of 1
	case g.isSubscripted:
		before, after = "(", ")"
	case g.touchesWord:
		after = " "
	}
	buf = append(buf, before...)
	buf = append(buf, literal...)
	return append(buf, after...)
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
