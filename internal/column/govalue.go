package column

import (
	"database/sql/driver"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/pgtext/pgtext/textcodec"
)

// TypeOfValue returns the Type that a Go value stands for when its driver names none.
func TypeOfValue(value driver.Value) *Type {
	switch value.(type) {
	case []byte:
		return Bytea
	case time.Time:
		return TimestampTZ
	case bool:
		return Bool
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt() || v.CanUint():
		return Int8
	case v.CanFloat():
		return Float8
	case v.IsValid() && isList(v.Type()):
		return typeOfList(v, 0)
	}
	return Other
}

// AppendValue appends the text of a Go value as a value of type as. ok is false if it has none.
func AppendValue(dst []byte, value driver.Value, as *Type) (_ []byte, ok bool) {
	switch x := value.(type) {
	case int64:
		return textcodec.AppendInt(dst, x), true
	case float64:
		return appendFloat(dst, x, as), true
	case bool:
		return textcodec.AppendBool(dst, x), true
	case time.Time:
		return appendGoTime(dst, x, as), true
	case []byte:
		return textcodec.AppendBytea(dst, x), true
	}
	// Drivers may go beyond the types that database/sql asks for.
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return textcodec.AppendInt(dst, v.Int()), true
	case v.CanUint():
		return textcodec.AppendUint(dst, v.Uint()), true
	case v.Kind() == reflect.Float32:
		return textcodec.AppendFloat4(dst, float32(v.Float())), true
	case v.Kind() == reflect.Float64:
		return appendFloat(dst, v.Float(), as), true
	case v.Kind() == reflect.Bool:
		return textcodec.AppendBool(dst, v.Bool()), true
	case v.Kind() == reflect.String:
		return append(dst, v.String()...), true
	case v.IsValid() && isList(v.Type()):
		return appendList(dst, v, as)
	}
	return dst, false
}

func appendFloat(dst []byte, v float64, as *Type) []byte {
	switch {
	case as == Float4:
		return textcodec.AppendFloat4(dst, narrow(v))
	case as == Numeric && !math.IsInf(v, 0):
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	return textcodec.AppendFloat8(dst, v)
}

// narrow recovers a float4 whose text was parsed as a float64, as lib/pq does. Converting rounds a second time,
// which can go the wrong way if the first rounding landed exactly midway between two float4s: 7.038531e-26 does.
func narrow(v float64) float32 {
	const lostBits = 52 - 23
	if math.Float64bits(v)&(1<<lostBits-1) == 1<<(lostBits-1) {
		var buf [32]byte
		if parsed, err := strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], v, 'e', -1, 64)), 32); err == nil {
			return float32(parsed)
		}
	}
	return float32(v)
}

func appendGoTime(dst []byte, t time.Time, as *Type) []byte {
	switch as {
	case Date:
		return textcodec.AppendDate(dst, t)
	case Timestamp:
		return textcodec.AppendTimestamp(dst, t)
	case Time, TimeTZ:
		hour, minute, second := t.Clock()
		micros := int64(hour*3600+minute*60+second)*1e6 + int64(t.Nanosecond()/1e3)
		if micros == 0 && t.Year() == 0 && t.YearDay() == 2 {
			micros = 24 * 3600 * 1e6 // lib/pq's spelling of 24:00:00
		}
		if as == Time {
			return textcodec.AppendTimeMicros(dst, micros)
		}
		_, east := t.Zone()
		return textcodec.AppendTimeTZMicros(dst, micros, int32(-east))
	}
	return textcodec.AppendTimestampTZ(dst, t)
}
