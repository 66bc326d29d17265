package querylog

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/sqltext/secret"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// IsPlain reports whether a value is of one of the commonest types, which cannot change and hold no Valuer.
func IsPlain(value any) bool {
	switch value.(type) {
	case nil, string, int, int32, int64, float64, bool, time.Time:
		return true
	}
	return false
}

// hold keeps an argument as it is now, whatever the application does to it later. Encoding waits for a record that
// is written, unless the value could change meanwhile.
func (s *Sent) hold(arg *Arg) {
	if IsPlain(arg.Value) {
		return
	}
	v := reflect.ValueOf(arg.Value)
	switch {
	case arg.Late || isScalar(v.Type()):
	case v.Kind() == reflect.Slice && !v.IsNil() && isScalar(v.Type().Elem()): // copying is far cheaper than encoding
		empty := reflect.MakeSlice(v.Type(), 0, v.Len())
		arg.Value = reflect.AppendSlice(empty, v).Interface()
	default:
		s.encode(arg)
	}
}

// isScalar reports whether t is a boolean, a number or a string. A copy of one shares nothing that can change.
func isScalar(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

func (s *Sent) encode(arg *Arg) {
	if arg.encoded {
		return
	}
	arg.encoded = true
	arg.known = s.Encoder != nil && s.Encoder.EncodeArg(arg)
}

// inBraces keeps a Go type's name from opening a quote or ending the statement, so that the braces stay an error.
var inBraces = strings.NewReplacer(`"`, "", "'", "", ";", ",")

// appendLiteral appends the argument for $n as an SQL literal.
func (e *Entry) appendLiteral(buf []byte, arg *Arg, n int) []byte {
	e.sent.encode(arg)
	if arg.MayBeBytea {
		arg.settleBytea(n, e.replayTemplate().params[n].cast)
	}
	switch {
	case arg.Null:
		return append(buf, "NULL"...)
	case !arg.known:
		return append(buf, "{unrenderable "+inBraces.Replace(fmt.Sprint(arg.goType))+"}"...)
	case e.isSecretArg(n, arg.Text):
		e.hidden = append(e.hidden, secret.Readings(arg.Text)...)
		return append(buf, secret.Mark...)
	case !isText(arg.Text):
		return append(buf, notText...)
	}
	text, mark := cut(arg.Text, len(arg.Text), e.conn.opts.TextLimit)
	switch {
	case mark != "":
	case arg.Condition != "":
		mark = " /* " + arg.Condition + " */"
	case arg.Type == "" && e.replayTemplate().params[n].uses > 1:
		mark = fmt.Sprintf(" /* if all uses of $%d have one type */", n)
	}
	return append(sqlscan.AppendLiteral(buf, text), mark...)
}

// isSecretArg reports whether the argument for $n must be hidden.
func (e *Entry) isSecretArg(n int, text string) bool {
	opts := e.conn.opts
	if e.statement.sensitive {
		return true
	}
	redacts := func(reading string) bool { return opts.RedactArg(e.sql, n, reading) }
	if opts.RedactArg != nil && slices.ContainsFunc(secret.Readings(text), redacts) {
		return true
	}
	return opts.Secrets.In(text)
}

// settleBytea chooses how to write bytes whose parameter's type is not known: in hex for a bytea, or as they are for
// any other type. cast is the type that the SQL casts the parameter to, or "". Text without a backslash is the same
// literal for both.
func (a *Arg) settleBytea(n int, cast string) {
	b, isBytes := a.Value.([]byte)
	switch {
	case cast == "text", cast == "varchar", cast == "json", cast == "jsonb", cast == "xml", strings.HasSuffix(cast, "[]"):
		return // any other name could be a domain over bytea
	case cast == "bytea", !isText(a.Text): // no other type would take these bytes
	case !strings.Contains(a.Text, `\`):
		return
	case isBytes && !json.Valid(b):
		a.Condition = fmt.Sprintf("if $%d is a bytea", n)
	default:
		a.Condition = fmt.Sprintf("unless $%d is a bytea", n)
		return
	}
	a.Text = string(textcodec.AppendBytea(nil, []byte(a.Text)))
}

// notText stands for bytes that a log, which is UTF-8, cannot show.
const notText = "{unrenderable bytes}"

func isText(s string) bool { return utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 }

// cut applies a limit to text, the start of a value of length bytes. If the value is over it, the mark says so.
func cut(text string, length, limit int) (_, mark string) {
	if limit <= 0 || length <= limit {
		return text, ""
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit], fmt.Sprintf("{cut from %d bytes}", length)
}
