package pqtext

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/sqltext/sqlscan"
	"github.com/pgtext/pgtext/textcodec"
)

// HoldArgs has nothing to prepare: database/sql has called any Valuer already, and the arguments are its answers.
func (s *pqSession) HoldArgs(_ context.Context, call backend.Call, dst []backend.Arg) (backend.Call, []backend.Arg, error) {
	return call, backend.AppendArgs(dst, call.Args), nil
}

// EncodeArgs gives the text that lib/pq sends, which for a text parameter is also the value.
func (s *pqSession) EncodeArgs(sql string, backslashes bool, args []backend.Arg) {
	casts := castsIn(sql, backslashes)
	backend.EncodeHeld(args, func(arg *backend.Arg) bool {
		switch v := arg.Value.(type) {
		case nil:
			arg.Null = true
		case int64:
			arg.Text = strconv.FormatInt(v, 10)
		case float64:
			arg.Text = strconv.FormatFloat(v, 'f', -1, 64)
		case bool:
			arg.Text = strconv.FormatBool(v)
		case time.Time:
			arg.Text = timeText(v)
		case string:
			encodeBytes(arg, v, casts[arg.Number])
		case []byte:
			encodeBytes(arg, string(v), casts[arg.Number])
			arg.Null = v == nil
		default:
			return false
		}
		return true
	})
}

// timeText goes through an array, the only public way to lib/pq's encoder that heeds pq.EnableInfinityTs.
func timeText(t time.Time) string {
	array, _ := pq.GenericArray{A: []time.Time{t}}.Value() // fails only for other types
	text, _ := array.(string)
	return strings.Trim(text, `{"}`)
}

// encodeBytes sets the text of a string or []byte. lib/pq sends hex to a bytea parameter and the bytes themselves to
// any other, and does not tell which the parameter was. Text without a backslash is the same literal for both.
func encodeBytes(arg *backend.Arg, value string, to cast) {
	asHex := false
	switch b, isBytes := arg.Value.([]byte); {
	case to != unknownCast:
		asHex = to == byteaCast
	case !utf8.ValidString(value) || strings.Contains(value, "\x00"): // no other type would take these bytes
		asHex = true
	case !strings.Contains(value, `\`):
	case isBytes && !json.Valid(b):
		asHex, arg.Condition = true, fmt.Sprintf("if $%d is a bytea", arg.Number)
	default:
		arg.Condition = fmt.Sprintf("unless $%d is a bytea", arg.Number)
	}
	if arg.Text = value; asHex {
		arg.Text = string(textcodec.AppendBytea(nil, []byte(value)))
	}
}

// A cast is what the SQL tells of a parameter's type.
type cast uint8

const (
	unknownCast cast = iota // there is no cast, or one to a name that could be a domain over bytea
	byteaCast
	otherCast
)

// castsIn returns the cast of each parameter where it first stands, which settles its type.
func castsIn(sql string, backslashes bool) map[int]cast {
	if !strings.Contains(sql, "::") {
		return nil
	}
	tokens := make([]sqlscan.Token, 0, 64)
	for t := range sqlscan.TokensWith(sql, backslashes) {
		if t.Kind != sqlscan.Blank {
			tokens = append(tokens, t)
		}
	}
	casts := map[int]cast{}
	for i, t := range slices.Backward(tokens) { // so that the first use is written last
		if t.Kind == sqlscan.Param {
			casts[t.Number()] = castAt(tokens[i+1:])
		}
	}
	return casts
}

func castAt(tokens []sqlscan.Token) cast {
	if len(tokens) < 3 || !tokens[0].Is(":") || !tokens[1].Is(":") {
		return unknownCast
	}
	switch name := tokens[2]; {
	case len(tokens) > 3 && tokens[3].Is("["):
		return otherCast
	case name.Is("bytea"):
		return byteaCast
	case slices.ContainsFunc([]string{"text", "varchar", "json", "jsonb", "xml"}, name.Is):
		return otherCast
	}
	return unknownCast
}
