package column

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// sqlNames has the types that SQL spells otherwise than pg_type does. A modifier goes in place of %s.
var sqlNames = map[string]string{
	"bool":        "boolean%s",
	"int2":        "smallint%s",
	"int4":        "integer%s",
	"int8":        "bigint%s",
	"float4":      "real%s",
	"float8":      "double precision%s",
	"time":        "time%s without time zone",
	"timetz":      "time%s with time zone",
	"timestamp":   "timestamp%s without time zone",
	"timestamptz": "timestamp%s with time zone",
	"varchar":     "character varying%s",
	"varbit":      "bit varying%s",
	"char":        `"char"%s`,
}

// The modifier of a string type or a numeric starts with the size of a value's header.
const headerInModifier = 4

// allIntervalFields is the high half of the modifier of an interval that has only a precision.
const allIntervalFields = 0x7fff << 16

// SQLName mirrors format_type, for use where the server cannot be asked.
func SQLName(t *Type, modifier int32) string {
	switch {
	case t.Class == Array:
		return SQLName(t.Elem, modifier) + "[]"
	case t.OID == 0:
		return "unknown"
	case t == bpchar && modifier >= 0:
		return "character" + modifierText(t, modifier)
	}
	if name, ok := sqlNames[t.Name]; ok {
		return fmt.Sprintf(name, modifierText(t, modifier))
	}
	return t.Name + modifierText(t, modifier)
}

func modifierText(t *Type, modifier int32) string {
	switch {
	case modifier < 0:
		return ""
	case t == Numeric:
		c := Column{Encoder: Encoder{Type: t}, Modifier: modifier}
		precision, scale, _ := c.PrecisionScale()
		return fmt.Sprintf("(%d,%d)", precision, scale)
	case t == varchar || t == bpchar:
		return fmt.Sprintf("(%d)", modifier-headerInModifier)
	case t == Interval:
		return fmt.Sprintf("(%d)", uint16(modifier))
	}
	return fmt.Sprintf("(%d)", modifier)
}

// typeSyntax has the words before a modifier, its one or two numbers, the words after it, and an array's brackets.
var typeSyntax = regexp.MustCompile(`^(?:pg_catalog\.)?([^(\[]*)(?:\( ?(\d{1,8}) ?(?:, ?(-?\d{1,4}) ?)?\))?([^(\[]*)((?:\[\d*\] ?)*)$`)

// ParseType returns a column of the type that SQL spells so. The Type of one that the client does not know, such as
// an enum, is Other or an array of Other.
func ParseType(spelling string) (Column, error) {
	c := Column{Encoder: Encoder{Type: Other}, Modifier: -1, TypeName: spelling}
	parts := typeSyntax.FindStringSubmatch(strings.ToLower(oneSpaced(spelling)))
	if parts == nil {
		return c, nil // an extension's type may have any modifier, as geometry(Point,4326) does
	}
	name := oneSpaced(parts[1] + " " + parts[4])
	size := parts[2]
	scale := parts[3]
	brackets := parts[5]
	switch name {
	case "character varying":
		name = "varchar"
	case "bit varying":
		name = "varbit"
	case `"char"`:
		name = "char"
	case "character", "char":
		name = "bpchar"
		if size == "" {
			size = "1"
		}
	}
	c.Type = TypeOfName(name)
	known := c.Type != Other
	if known && size != "" && !c.setModifier(size, scale) {
		return c, fmt.Errorf("the type %s cannot have that size or precision", spelling)
	}
	if brackets != "" && c.Type.Class != Array {
		c.Type = ArrayOf(c.Type, ',')
	}
	if known {
		c.TypeName = SQLName(c.Type, c.Modifier)
	}
	return c, nil
}

func oneSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// setModifier is given the numbers in a type's parentheses, and reports whether the type takes them.
func (c *Column) setModifier(sizeText, scaleText string) bool {
	size, _ := strconv.Atoi(sizeText)   // the syntax allows only a few digits
	scale, _ := strconv.Atoi(scaleText) // none means 0
	const maxLength, maxPrecision, maxNumericScale = 10485760, 6, 1000
	switch t := c.Type; {
	case t == Numeric:
		c.SetPrecisionScale(int64(size), int64(scale), max(scale, -scale) <= maxNumericScale)
		return c.Modifier >= 0
	case t == varchar || t == bpchar:
		c.Modifier = int32(size + headerInModifier)
		return scaleText == "" && size >= 1 && size <= maxLength
	case t == Interval:
		c.Modifier = int32(allIntervalFields | size)
		return scaleText == "" && size <= maxPrecision
	case t == Time || t == TimeTZ || t == Timestamp || t == TimestampTZ:
		c.Modifier = int32(size)
		return scaleText == "" && size <= maxPrecision
	case t.Name == "bit" || t.Name == "varbit":
		c.Modifier = int32(size)
		return scaleText == "" && size >= 1
	}
	return false
}

// IsString reports whether any text is a value of the type, as far as the client knows.
func (t *Type) IsString() bool { return t.isText() && !t.isJSON || t.OID == 0 && t.Class != Array }
