package querylog

import (
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
)

// literals encodes the arguments, and returns them as SQL literals.
func (e *Entry) literals() []string {
	e.conn.session.EncodeArgs(e.sent, e.backslashes, e.args)
	literals := make([]string, len(e.args))
	for i := range e.args {
		literals[i] = e.literal(i)
	}
	return literals
}

// inBraces keeps a Go type's name from opening a quote or ending the statement, so that the braces stay an error.
var inBraces = strings.NewReplacer(`"`, "", "'", "", ";", ",")

func (e *Entry) literal(i int) string {
	arg, opts := &e.args[i], e.conn.opts
	switch {
	case arg.Null:
		return "NULL"
	case arg.State != backend.ArgEncoded:
		return "{unrenderable " + inBraces.Replace(fmt.Sprint(arg.GoType)) + "}"
	case e.statement.sensitive, opts.RedactArg != nil && opts.RedactArg(e.sql, i+1, arg.Text), secret.In(arg.Text):
		e.hidden = append(e.hidden, arg.Text)
		return secret.Mark
	case !isText(arg.Text):
		return notText
	case opts.TextLimit > 0 && len(arg.Text) > opts.TextLimit:
		return sqlscan.QuoteLiteral(wholeCharacters(arg.Text[:opts.TextLimit])) + cutMark(len(arg.Text))
	case arg.Condition != "":
		return sqlscan.QuoteLiteral(arg.Text) + " /* " + arg.Condition + " */"
	case arg.Type == "" && e.statement.replayTemplate().uses[i+1] > 1:
		return fmt.Sprintf("%s /* if all uses of $%d have one type */", sqlscan.QuoteLiteral(arg.Text), i+1)
	}
	return sqlscan.QuoteLiteral(arg.Text)
}
