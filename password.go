package pgtext

import (
	"regexp"
	"strings"

	"github.com/pgtext/pgtext/internal/sqlscan"
)

const redacted = "{redacted}"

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
var passwordInBody = regexp.MustCompile(`(?i)\bpassword\s+(E?'|\$|%)`)
