package querylog

import (
	"encoding/json"
	"fmt"
	"reflect"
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
	isFlat := func(t reflect.Type) bool { return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String }
	switch v := reflect.ValueOf(arg.Value); {
	case arg.Late || isFlat(v.Type()):
	case v.Kind() == reflect.Slice && !v.IsNil() && isFlat(v.Type().Elem()): // copying is far cheaper than encoding
		arg.Value = reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v).Interface()
	default:
		s.encode(arg)
	}
}

func (s *Sent) encode(arg *Arg) {
	if !arg.encoded {
		arg.encoded, arg.known = true, s.Encoder != nil && s.Encoder.EncodeArg(arg)
	}
}

// inBraces keeps a Go type's name from opening a quote or ending the statement, so that the braces stay an error.
var inBraces = strings.NewReplacer(`"`, "", "'", "", ";", ",")

// appendLiteral appends the argument for $n as an SQL literal.
func (e *Entry) appendLiteral(buf []byte, arg *Arg, n int) []byte {
	opts := e.conn.opts
	if e.sent.encode(arg); arg.MayBeBytea {
		arg.settleBytea(n, e.statement.replayTemplate().params[n].cast)
	}
	switch {
	case arg.Null:
		return append(buf, "NULL"...)
	case !arg.known:
		return append(buf, "{unrenderable "+inBraces.Replace(fmt.Sprint(arg.goType))+"}"...)
	case e.statement.sensitive, opts.RedactArg != nil && opts.RedactArg(e.sql, n, arg.Text), secret.In(arg.Text):
		e.hidden = append(e.hidden, arg.Text)
		return append(buf, secret.Mark...)
	case !isText(arg.Text):
		return append(buf, notText...)
	}
	text, mark := cut(arg.Text, len(arg.Text), opts.TextLimit)
	switch {
	case mark != "":
	case arg.Condition != "":
		mark = " /* " + arg.Condition + " */"
	case arg.Type == "" && e.statement.replayTemplate().params[n].uses > 1:
		mark = fmt.Sprintf(" /* if all uses of $%d have one type */", n)
	}
	return append(sqlscan.AppendLiteral(buf, text), mark...)
}

// settleBytea chooses between raw bytes and hex, for a parameter of whose type at most a cast is known.
// Text without a backslash is the same literal for both.
func (a *Arg) settleBytea(n int, cast string) {
	switch b, isBytes := a.Value.([]byte); {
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
