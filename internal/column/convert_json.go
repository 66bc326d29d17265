package column

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// appendMarshalled gives a json or jsonb column any Go value, as pgx does.
func (c *Converter) appendMarshalled(dst []byte, v any) ([]byte, Made, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return dst, MadeNull, err
	}
	return c.appendJSON(dst, text)
}

// appendJSON keeps a json's text as it is, and lays out a jsonb's as the server does.
func (c *Converter) appendJSON(dst, text []byte) ([]byte, Made, error) {
	if !json.Valid(text) || !IsText(text) {
		return c.misspelt(dst)
	}
	if c.Type == JSON {
		return append(dst, text...), MadeText, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return dst, MadeNull, err
	}
	grown, err := appendJSONB(dst, value)
	if err != nil {
		return dst, MadeNull, err
	}
	return grown, MadeText, nil
}

// appendJSONB mirrors jsonb_out, for a value that package json has decoded.
func appendJSONB(dst []byte, value any) (_ []byte, err error) {
	switch v := value.(type) {
	case bool:
		return strconv.AppendBool(dst, v), nil
	case json.Number:
		numeric := Converter{Encoder: Encoder{Type: Numeric}, Modifier: -1}
		dst, _, err = numeric.appendDecimal(dst, []byte(v))
		return dst, err
	case string:
		if strings.Contains(v, "\x00") {
			return dst, errors.New(`a jsonb cannot hold \u0000`)
		}
		return AppendJSONString(dst, v)
	case []any:
		dst = append(dst, '[')
		for i := 0; i < len(v) && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst, err = appendJSONB(dst, v[i])
		}
		return append(dst, ']'), err
	case map[string]any:
		return appendJSONBObject(dst, v)
	}
	return append(dst, "null"...), nil
}

// appendJSONBObject puts shorter keys first, as the server stores them.
func appendJSONBObject(dst []byte, object map[string]any) (_ []byte, err error) {
	keys := slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	dst = append(dst, '{')
	for i, key := range keys {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst, err = appendJSONB(dst, key)
		if err != nil {
			return dst, err
		}
		dst, err = appendJSONB(append(dst, ": "...), object[key])
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}
