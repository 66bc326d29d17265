package column

import "errors"

// The built-in ranges, each with its multirange.
func init() {
	for _, r := range []struct {
		prefix                                       string
		bound                                        *Type
		oid, arrayOID, multirangeOID, multirangesOID uint32
	}{
		{"int4", Int4, 3904, 3905, 4451, 6150},
		{"int8", Int8, 3926, 3927, 4536, 6157},
		{"num", Numeric, 3906, 3907, 4532, 6151},
		{"date", Date, 3912, 3913, 4535, 6155},
		{"ts", Timestamp, 3908, 3909, 4533, 6152},
		{"tstz", TimestampTZ, 3910, 3911, 4534, 6153},
	} {
		single := defineRange(container(Range, r.bound, "[](),empty"), r.prefix+"range", r.oid, r.arrayOID)
		defineRange(container(Multirange, single, "{}"), r.prefix+"multirange", r.multirangeOID, r.multirangesOID)
	}
}

// defineRange defines a range or a multirange. In JSON both are their text as a string, so they follow DateStyle there.
func defineRange(t Type, name string, oid, arrayOID uint32) *Type {
	t.Name = name
	t.OID = oid
	t.arrayOID = arrayOID
	t.appendText = containerText(&t, plain)
	t.binaryToJSON = inQuotes(containerText(&t, inJSONString))
	return define(t)
}

// The flags in the first byte of a binary range.
const (
	emptyRange = 1 << iota
	lowerInclusive
	upperInclusive
	noLowerBound
	noUpperBound
)

// boundSpecials are the bytes that make range_bound_escape put a bound in quotes.
var boundSpecials = bytesOf("()[],\"\\ \t\n\r\v\f")

var errRange = errors.New("pgtext: a binary range's bounds do not fit its length")

// rangeText returns the function that mirrors range_out, with the spelling s. range_send writes the flags, and then
// each bound that the range has after its length.
func rangeText(bound *Type, s spelling) AppendFunc {
	boundText := (&quoting{boundSpecials, s, s.doubled()}).scalarText(bound)
	return func(e *Encoder, dst, raw []byte) (_ []byte, err error) {
		if len(raw) == 0 {
			return dst, errRange
		}
		flags := raw[0]
		bounds := raw[1:]
		if isEmptyRange(raw) {
			return append(dst, "empty"...), nil
		}
		before := byte('(')
		after := byte(')')
		if flags&lowerInclusive != 0 {
			before = '['
		}
		if flags&upperInclusive != 0 {
			after = ']'
		}
		for absent := byte(noLowerBound); absent <= noUpperBound; absent <<= 1 {
			dst = append(dst, before)
			before = ','
			if flags&absent != 0 {
				continue
			}
			var value []byte
			value, bounds = cutValue(bounds)
			if value == nil {
				return dst, errRange
			}
			dst, err = boundText(e, dst, value)
			if err != nil {
				return dst, err
			}
		}
		if len(bounds) > 0 {
			return dst, errRange
		}
		return append(dst, after), nil
	}
}

func isEmptyRange(raw []byte) bool { return len(raw) == 1 && raw[0]&emptyRange != 0 }

// multirangeText returns the function that mirrors multirange_out, with the spelling s. multirange_send writes the
// number of ranges, and then each after its length.
func multirangeText(bound *Type, s spelling) AppendFunc {
	appendRange := rangeText(bound, s)
	return func(e *Encoder, dst, raw []byte) (_ []byte, err error) {
		if len(raw) < 4 {
			return dst, errRange
		}
		dst = append(dst, '{')
		ranges := raw[4:]
		for i := range be.Uint32(raw) {
			if i > 0 {
				dst = append(e.pieces.spill(dst), ',')
			}
			var value []byte
			value, ranges = cutValue(ranges) // appendRange refuses a nil value
			dst, err = appendRange(e, dst, value)
			if err != nil {
				return dst, err
			}
		}
		if len(ranges) > 0 {
			return dst, errRange
		}
		return append(dst, '}'), nil
	}
}

// quotedRange returns the function that prints a range or a multirange as an element of an array with the spelling s.
// All but the empty range have a comma or a brace, and so they need quotes.
func quotedRange(t *Type, s spelling) AppendFunc {
	appendText := containerText(t, s.backslashed())
	return func(e *Encoder, dst, raw []byte) ([]byte, error) {
		if isEmptyRange(raw) {
			return appendText(e, dst, raw)
		}
		dst, err := appendText(e, append(dst, s.quote...), raw)
		return append(dst, s.quote...), err
	}
}

// cutValue splits a value that follows its length from the rest of raw. The value is nil if raw is too short.
func cutValue(raw []byte) (value, rest []byte) {
	if len(raw) < 4 || uint(be.Uint32(raw)) > uint(len(raw)-4) {
		return nil, nil
	}
	end := 4 + be.Uint32(raw)
	return raw[4:end], raw[end:]
}
