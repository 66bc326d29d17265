package pqtext

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// Render gives the text that lib/pq sends, which for a text parameter is also the value.
// database/sql has called any Valuer already, and the arguments are what it returned.
func (s *session) Render(_ context.Context, call backend.Call) (backend.Call, []backend.Arg, error) {
	args := make([]backend.Arg, len(call.Args))
	casts := castsIn(call.SQL)
	for i, arg := range call.Args {
		switch v := arg.Value.(type) {
		case nil:
			args[i].Null = true
		case int64:
			args[i].Text = strconv.FormatInt(v, 10)
		case float64:
			args[i].Text = strconv.FormatFloat(v, 'f', -1, 64)
		case bool:
			args[i].Text = strconv.FormatBool(v)
		case time.Time:
			args[i].Text = timeText(v)
		case string:
			args[i] = renderBytes([]byte(v), true, casts[i+1], i+1)
		case []byte:
			args[i] = renderBytes(v, json.Valid(v), casts[i+1], i+1)
			args[i].Null = v == nil
		default:
			args[i].Unknown = fmt.Sprintf("%T", v)
		}
	}
	return call, args, nil
}

// timeText goes through an array, the only public way to lib/pq's encoder that heeds pq.EnableInfinityTs.
func timeText(t time.Time) string {
	array, _ := pq.GenericArray{A: []time.Time{t}}.Value() // fails only for other types
	text, _ := array.(string)
	return strings.Trim(text, `{"}`)
}

// renderBytes deals with lib/pq sending hex to a bytea parameter and the bytes themselves to any other,
// and not telling which the parameter is. Text without a backslash is the same literal for both.
func renderBytes(b []byte, likelyText bool, cast string, n int) backend.Arg {
	plain, hex := backend.Arg{Text: string(b)}, func() backend.Arg {
		return backend.Arg{Text: string(textcodec.AppendBytea(nil, b))}
	}
	switch {
	case cast == "bytea", cast == "" && !column.IsText(b): // no other type would take these bytes
		return hex()
	case cast != "":
		return plain
	}
	switch {
	case bytes.IndexByte(b, '\\') < 0:
	case !likelyText:
		arg := hex()
		arg.Proviso = fmt.Sprintf("if $%d is a bytea", n)
		return arg
	default:
		plain.Proviso = fmt.Sprintf("unless $%d is a bytea", n)
	}
	return plain
}

// castsIn gives "bytea" or "other" for each parameter that is cast where it first stands, which settles its type.
// It gives "" if there is no cast, or one to a name that could be a domain over bytea.
func castsIn(sql string) map[int]string {
	var tokens []sqlscan.Token
	for t := range sqlscan.Tokens(sql) {
		if t.Kind != sqlscan.Blank {
			tokens = append(tokens, t)
		}
	}
	casts := map[int]string{}
	for i, t := range slices.Backward(tokens) { // so that the first use has the last word
		if t.Kind == sqlscan.Param {
			casts[t.Number()] = castAt(tokens[i+1:])
		}
	}
	return casts
}

func castAt(tokens []sqlscan.Token) string {
	if len(tokens) < 3 || !tokens[0].Is(":") || !tokens[1].Is(":") {
		return ""
	}
	switch name := strings.ToLower(tokens[2].Text); {
	case len(tokens) > 3 && tokens[3].Is("["):
		return "other"
	case name == "bytea":
		return name
	case name == "text", name == "varchar", name == "json", name == "jsonb", name == "xml":
		return "other"
	}
	return ""
}
