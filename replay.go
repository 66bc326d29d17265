package pgtext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqlscan"
)

const redacted = "{redacted}"

// render returns the arguments as literals, and the statement with them in place.
// query is the application's SQL, and sent what the driver makes of it.
func (l *logger) render(query, sent string, args []backend.Arg) (literals []string, replay string) {
	for i, arg := range args {
		literals = append(literals, l.literal(query, i+1, arg))
	}
	return literals, inline(hidePasswords(sent), literals, args)
}

func (l *logger) literal(query string, n int, arg backend.Arg) string {
	text, note := arg.Text, ""
	switch {
	case arg.Null:
		return "NULL"
	case arg.Unknown != "":
		return "{unrenderable " + strings.NewReplacer(`"`, "", "'", "", ";", ",").Replace(arg.Unknown) + "}"
	case l.redact != nil && l.redact(query, n, text), passwordInText.MatchString(text):
		return redacted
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
func inline(sql string, literals []string, args []backend.Arg) string {
	tokens := slices.Collect(sqlscan.Tokens(sql))
	uses := map[int]int{}
	for _, t := range tokens {
		if t.Kind == sqlscan.Param {
			uses[t.Number()]++
		}
	}
	var b strings.Builder
	var before sqlscan.Token
	end := 0 // of the last token that is not blank
	for i, t := range tokens {
		text := t.Text
		if t.Kind == sqlscan.Param && t.Number() >= 1 && t.Number() <= len(literals) {
			arg, after := args[t.Number()-1], firstNonBlank(tokens[i+1:])
			text = literals[t.Number()-1]
			switch {
			case arg.Type != "" && (uses[t.Number()] > 1 || before.Is("by")):
				// A parameter has one type in all its places, and ORDER BY refuses a bare literal.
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
	if sql = b.String(); before.Is(";") {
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

// passwordInText matches a connection string that has a password, as dblink and CREATE SUBSCRIPTION take.
var passwordInText = regexp.MustCompile(`(?i)password\s*=|postgres(ql)?://[^/@\s]*:[^/@\s]*@`)

// hidePasswords takes passwords out of SQL. Commands such as ALTER ROLE take no parameters, so theirs stand in the text.
func hidePasswords(sql string) string {
	if !strings.Contains(strings.ToLower(sql), "password") && !strings.Contains(sql, "://") {
		return sql
	}
	var b strings.Builder
	afterKeyword := false
	for t := range sqlscan.Tokens(sql) {
		if t.Kind == sqlscan.String && (afterKeyword || passwordInText.MatchString(t.Text) || passwordInBody.MatchString(t.Text)) {
			b.WriteString(redacted)
			continue // a literal may go on in another on the next line
		}
		b.WriteString(t.Text)
		if t.Kind != sqlscan.Blank {
			afterKeyword = t.Is("password") || t.Is(`"password"`) || afterKeyword && t.Is("=")
		}
	}
	return b.String()
}

// passwordInBody matches the clause inside a quoted body, such as that of DO.
var passwordInBody = regexp.MustCompile(`(?i)\bpassword\s+E?'`)
