package column

import (
	"database/sql/driver"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"time"
)

// This file takes values that hand themselves over as text, and reads that text as a value of the column's type.

// appendValuer reads a Valuer's string or bytes as the server would. That is how decimals, UUIDs and lib/pq's arrays
// hand themselves over.
func (c *Converter) appendValuer(dst []byte, valuer driver.Valuer) ([]byte, Made, error) {
	value, err := valuer.Value()
	if err != nil {
		return dst, MadeNull, err
	}
	switch x := value.(type) {
	case string:
		return c.appendInput(dst, []byte(x))
	case []byte:
		if c.Type == UUID && len(x) == 16 { // as a ULID gives itself
			return append(dst, x...), MadeBinary, nil
		}
		if x != nil && c.Type != Bytea {
			return c.appendInput(dst, x)
		}
	case driver.Valuer:
		return dst, MadeNull, fmt.Errorf("the Value method of %T returns another Valuer", valuer)
	}
	return c.Append(dst, value)
}

// appendInput reads text as a value of the column's type. Text that only the server could read becomes a string,
// since formats leave out the quotes and guards that no value of the type needs.
func (c *Converter) appendInput(dst, text []byte) ([]byte, Made, error) {
	switch t := c.Type; {
	case t == Numeric:
		return c.appendDecimal(dst, text)
	case t.isJSON:
		return c.appendJSON(dst, text)
	case t.Class == Array:
		return c.appendArrayInput(dst, text)
	case t.Class == DateTime || t == Time:
		return c.appendTimeInput(dst, text)
	case t.parse != nil:
		grown, ok := t.parse(dst, text)
		if !ok {
			return c.misspelt(dst)
		}
		return grown, MadeBinary, nil
	case t == Interval:
		if grown, ok := c.parseInterval(dst, text); ok {
			return grown, MadeBinary, nil
		}
	case t.Name == "inet" || t.Name == "cidr":
		if grown, ok := parseNetwork(dst, string(text)); ok {
			return grown, MadeBinary, nil
		}
	}
	return c.finishText(append(dst, text...), len(dst), MadeString)
}

// appendTimeInput takes a date, a time or a timestamp as the server prints it in the ISO style, or as Go does.
func (c *Converter) appendTimeInput(dst, text []byte) ([]byte, Made, error) {
	grown, ok := c.Type.parse(dst, text)
	_, infinite := infinity(text)
	switch {
	case !ok:
		return c.appendGoTimeInput(dst, string(text))
	case infinite && c.needsOffset():
		return append(dst, text...), MadeText, nil
	case infinite || c.Type == Date:
		return grown, MadeBinary, nil
	}
	micros := int64(be.Uint64(grown[len(dst):]))
	if c.needsOffset() {
		return c.appendMicros(dst, micros, time.FixedZone("", offsetIn(text)))
	}
	return c.appendMicros(dst, micros, nil)
}

// appendGoTimeInput takes RFC 3339, lib/pq's spelling of a time, and the spellings of packages for civil times.
func (c *Converter) appendGoTimeInput(dst []byte, text string) ([]byte, Made, error) {
	layouts := []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07:00:00"}
	switch c.Type {
	case Timestamp:
		layouts = append(layouts, "2006-01-02T15:04:05")
	case Time:
		layouts = append(layouts, time.TimeOnly)
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return c.appendTime(dst, t)
		}
	}
	return c.misspelt(dst)
}

// intervalSyntax is how pgtype.Interval spells itself. Its numbers have few enough digits to fit their fields.
var intervalSyntax = regexp.MustCompile(`^(?:(-?\d{1,9}) mons? )?(?:(-?\d{1,9}) days? )?(-?)(\d{2,9}):([0-5]\d):([0-5]\d)(?:\.(\d{1,6}))?$`)

// parseInterval appends the binary form of an interval that is spelled so.
func (c *Converter) parseInterval(dst, text []byte) (_ []byte, ok bool) {
	parts := intervalSyntax.FindStringSubmatch(string(text))
	if parts == nil {
		return dst, false
	}
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // a field that is left out is 0
		return n
	}
	seconds := number(parts[4])*3600 + number(parts[5])*60 + number(parts[6])
	micros := seconds*1e6 + number((parts[7] + "000000")[:6])
	if parts[3] == "-" {
		micros = -micros
	}
	dst = be.AppendUint64(dst, uint64(c.round(micros)))
	dst = be.AppendUint32(dst, uint32(number(parts[2])))
	return be.AppendUint32(dst, uint32(number(parts[1]))), true
}

// parseNetwork appends an address or a prefix as readNetwork takes it.
func parseNetwork(dst []byte, text string) (_ []byte, ok bool) {
	prefix, _ := netip.ParsePrefix(text)
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		prefix = netip.PrefixFrom(address, address.BitLen())
	}
	if !prefix.IsValid() {
		return dst, false
	}
	address := prefix.Addr().AsSlice()
	dst = append(dst, 0, byte(prefix.Bits()), 0, byte(len(address))) // no reader here needs the family, or the flag for a cidr
	return append(dst, address...), true
}
