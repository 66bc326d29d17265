package pqtext

import (
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/column"
)

// argText returns the text that lib/pq sends for an argument that is not NULL, or false if lib/pq would refuse it.
func argText(value driver.Value) (text string, ok bool) {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10), true
	case bool:
		return strconv.FormatBool(v), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case time.Time:
		return timeText(v), true
	case string:
		return v, true
	case []byte:
		return string(v), true
	}
	return "", false
}

// timeText goes through an array, the only public way to lib/pq's encoder that heeds pq.EnableInfinityTs.
func timeText(t time.Time) string {
	array, _ := pq.GenericArray{A: []time.Time{t}}.Value() // fails only for other types
	text, _ := array.(string)
	return strings.Trim(text, `{"}`)
}

// A param is an argument as it is sent.
type param struct {
	value  []byte // nil for NULL
	binary bool
}

// encodeArgs encodes the arguments of an export, whose parameters have the given types.
func (s *pqSession) encodeArgs(args []any, types []uint32) ([]param, error) {
	if len(args) != len(types) {
		return nil, fmt.Errorf("pq: got %d parameters but the statement requires %d", len(args), len(types))
	}
	params := make([]param, len(args))
	for i, arg := range args {
		isBytea := types[i] == column.Bytea.OID
		switch v := arg.(type) {
		case nil:
		case []byte:
			params[i] = param{value: v, binary: isBytea || s.sendsBytesInBinary()}
		default:
			text, ok := argText(v)
			if !ok {
				return nil, fmt.Errorf("pq: encode: unknown type for %T", v)
			}
			// The server reads a string as the text of a bytea, as it does over pgx, unless it cannot be text.
			value := []byte(text)
			params[i] = param{value: value, binary: isBytea && !column.IsText(value)}
		}
	}
	return params, nil
}

// sendsBytesInBinary reports whether the connection has binary_parameters. Only then does lib/pq call BinaryValue.
func (s *pqSession) sendsBytesInBinary() bool {
	checker, ok := s.conn.(driver.NamedValueChecker)
	return ok && checker.CheckNamedValue(&driver.NamedValue{Value: binaryValuer{}}) == nil
}

type binaryValuer struct{}

func (binaryValuer) BinaryValue() ([]byte, error) { return nil, nil }
