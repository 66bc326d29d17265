package pgtext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/secret"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

// A parameter is how a statement uses one of its parameters.
type parameter struct {
	uses     int
	password bool // it follows the keyword PASSWORD, which works where the driver puts arguments into the SQL
}

// render returns the arguments as literals, and the statement with them in place.
// query is the application's SQL, and sent what the driver makes of it.
func (l *logger) render(query, sent string, args []backend.Arg) (literals []string, replay string) {
	tokens := slices.Collect(sqlscan.Tokens(secret.HideSQL(sent)))
	params := make([]parameter, len(args))
	for _, t := range tokens {
		if i := argumentOf(t, len(args)); i >= 0 {
			params[i].uses++
			params[i].password = secret.Sensitive(sent)
		}
	}
	for i, arg := range args {
		if params[i].uses > 1 && arg.Type == "" && arg.Proviso == "" {
			arg.Proviso = fmt.Sprintf("if all uses of $%d have one type", i+1)
		}
		if params[i].password {
			literals = append(literals, secret.Mark)
		} else {
			literals = append(literals, l.literal(query, i+1, arg))
		}
	}
	return literals, inline(tokens, literals, args, params)
}

// argumentOf returns the index of the argument that a token stands for, or -1.
func argumentOf(t sqlscan.Token, count int) int {
	if t.Kind != sqlscan.Param || t.Number() > count {
		return -1
	}
	return t.Number() - 1
}

func (l *logger) literal(query string, n int, arg backend.Arg) string {
	text, note := arg.Text, ""
	switch {
	case arg.Null:
		return "NULL"
	case arg.Unknown != "":
		return "{unrenderable " + strings.NewReplacer(`"`, "", "'", "", ";", ",").Replace(arg.Unknown) + "}"
	case l.redact != nil && l.redact(query, n, text), secret.In(text):
		return secret.Mark
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "{unrenderable bytes}"
	case l.argLimit > 0 && len(text) > l.argLimit:
		text, note = strings.ToValidUTF8(text[:l.argLimit], ""), fmt.Sprintf("{cut from %d bytes}", len(text))
	case arg.Proviso != "":
		note = " /* " + arg.Proviso + " */"
	}
	return sqlscan.QuoteLiteral(text) + note
}

// inline replaces parameters by literals. Like a parameter, a quoted literal takes its type from where it stands.
func inline(tokens []sqlscan.Token, literals []string, args []backend.Arg, params []parameter) string {
	var b strings.Builder
	var before sqlscan.Token
	end := 0        // of the last token that is not blank
	sorted := false // an ORDER BY or GROUP BY has begun
	for i, t := range tokens {
		text := t.Text
		sorted = sorted || t.Is("by")
		if n := argumentOf(t, len(args)); n >= 0 {
			arg, after := args[n], firstNonBlank(tokens[i+1:])
			text = literals[n]
			// A parameter has one type in all its places. ORDER BY refuses a bare literal. A literal interval
			// without a unit takes one from its column, as a parameter does not.
			needsType := params[n].uses > 1 || sorted && (before.Is("by") || before.Is(",")) ||
				arg.Type == `"interval"` && !strings.Contains(arg.Text, ":")
			switch {
			case needsType && arg.Type != "":
				text = "(" + text + "::" + arg.Type + ")"
			case after.Is("[") || after.Is("."):
				text = "(" + text + ")"
			case i+1 < len(tokens) && tokens[i+1].Kind == sqlscan.Word:
				text += " "
			}
		}
		b.WriteString(text)
		if t.Kind != sqlscan.Blank {
			before, end = t, b.Len()
		}
	}
	sql := b.String()
	if before.Is(";") {
		return sql
	}
	return sql[:end] + ";" + sql[end:]
}

func firstNonBlank(tokens []sqlscan.Token) sqlscan.Token {
	for _, t := range tokens {
		if t.Kind != sqlscan.Blank {
			return t
		}
	}
	return sqlscan.Token{}
}
