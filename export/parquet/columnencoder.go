package parquet

import (
	"errors"
	"fmt"
	"slices"

	metadata "github.com/parquet-go/parquet-go/format"

	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/format"
)

// A columnEncoder appends one column's wire values to its vector.
type columnEncoder struct {
	*vector
	layout
	method method // for the current batch
	column *column.Column
	// schemaType is the type that the column had when its layout was chosen.
	schemaType *column.Type
	// elements has the wire encoder for the elements of each list, from the outermost.
	elements []column.Encoder
	scratch  *column.Scratch
}

// A method is a way from a wire value to Parquet's.
type method uint8

const (
	convert        method = iota // any scalar, in either wire format
	copy32                       // a binary number that only needs its bytes reversed
	copy64                       // the same, of eight bytes
	copyText                     // text for a STRING
	convertDecimal               // a numeric, in either wire format
	convertBinary                // a binary value of a fixed size
	parseBool                    // t or f, since a boolean usually comes as text
	convertList                  // an array
	refuse                       // the column has changed its type
)

// chooseMethod goes by the column as it is, since its type and its wire format can change between batches.
func (c *columnEncoder) chooseMethod() {
	wire := &c.column.Encoder
	switch t := wire.Type; {
	case t != c.schemaType && c.layout != layout{leaf: stringLeaf}:
		c.method = refuse
	case c.lists > 0:
		c.method = convertList
		c.elements = c.elements[:0]
		element := *wire
		for range c.lists {
			element.Type = element.Type.Elem
			c.elements = append(c.elements, element)
		}
	case c.decimal != nil:
		c.method = convertDecimal
	case !wire.Binary && c.fromBinary == nil:
		c.method = copyText
	case wire.Binary && c.wireSize == 4 && (t == column.Int4 || t == column.Float4):
		c.method = copy32
	case wire.Binary && c.wireSize == 8 && (t == column.Int8 || t == column.Float8):
		c.method = copy64
	case wire.Binary && c.wireSize > 0:
		c.method = convertBinary
	case c.physical == metadata.Boolean:
		c.method = parseBool
	default:
		c.method = convert
	}
}

// add adds any value, with nil for NULL, and returns how many bytes that has added to the vector.
func (c *columnEncoder) add(raw []byte) (added int, err error) {
	before := c.totalBytes()
	switch {
	case raw == nil:
		c.addLevels(0, 0)
	case c.method == refuse:
		err = errMixedTypes
	case c.method == convertList:
		c.makeRoom(len(raw))
		err = c.addList(&c.column.Encoder, raw, 0, 0)
	default:
		c.definitions = append(c.definitions, 1)
		err = c.addValue(&c.column.Encoder, raw)
	}
	return c.totalBytes() - before, err
}

var errMixedTypes = errors.New("the value is not of the column's type, and Parquet cannot mix types")

// valueError returns the error for a value that add has refused, in the row that has this index in its batch.
func (c *columnEncoder) valueError(row int, cause error) error {
	cause = fmt.Errorf("%w: name the column in --as-text or Options.AsText, to write it as text", cause)
	return &format.ValueError{Row: int64(row), Column: c.column.Name, Err: cause}
}

// makeRoom grows the vector once for a large array of so many bytes, since growing it step by step would copy it often.
// It guesses that an element is no larger than on the wire, and takes at least 8 bytes there.
func (c *columnEncoder) makeRoom(size int) {
	if size > column.LargeRow {
		if cap(c.values) < len(c.values)+size { // unlike slices.Grow, make does not touch the memory that stays unused
			c.values = append(make([]byte, 0, len(c.values)+size), c.values...)
		}
		c.definitions = slices.Grow(c.definitions, size/8)
		c.repetitions = slices.Grow(c.repetitions, size/8)
	}
}

// addList adds an array that is not NULL, and that stands inside depth lists. repetition is the level of its start.
func (c *columnEncoder) addList(wire *column.Encoder, raw []byte, depth, repetition byte) error {
	elementWire := &c.elements[depth]
	present := 2*depth + 1 // the definition level of the list itself
	before := len(c.definitions)
	err := wire.EachElement(c.scratch, raw, func(element []byte) error {
		level := repetition
		repetition = depth + 1
		switch {
		case element == nil:
			c.addLevels(present+1, level)
			return nil
		case int(depth)+1 < c.lists:
			return c.addList(elementWire, element, depth+1, level)
		}
		c.addLevels(present+2, level)
		return c.addValue(elementWire, element)
	})
	if len(c.definitions) == before { // the list is empty
		c.addLevels(present, repetition)
	}
	return err
}

func (c *columnEncoder) addLevels(definition, repetition byte) {
	c.definitions = append(c.definitions, definition)
	if c.lists > 0 {
		c.repetitions = append(c.repetitions, repetition)
	}
}

// addValue adds a value of the leaf's type, in either wire format, without its levels.
func (c *columnEncoder) addValue(wire *column.Encoder, raw []byte) (err error) {
	switch {
	case wire.Binary && c.wireSize > 0 && len(raw) == c.wireSize:
		c.values, err = c.fromBinary(c.values, raw)
	case c.fromBinary != nil:
		raw, err = wire.ToBinary(c.scratch, raw)
		if err != nil {
			return err
		}
		if c.wireSize > 0 && len(raw) != c.wireSize {
			return fmt.Errorf("a binary %s cannot be %d bytes long", wire.Type, len(raw))
		}
		c.values, err = c.fromBinary(c.values, raw)
	case c.decimal != nil:
		err = c.addDecimal(wire, raw)
	case wire.Binary:
		start := len(c.values)
		c.values, err = wire.Append(le.AppendUint32(c.values, 0), raw)
		le.PutUint32(c.values[start:], uint32(len(c.values)-start-lengthSize))
	default:
		c.values, err = appendBytes(c.values, raw)
	}
	return err
}

func (c *columnEncoder) addDecimal(wire *column.Encoder, raw []byte) (err error) {
	if wire.Binary {
		if grown, ok := c.decimal.appendUsualBinary(c.values, raw); ok {
			c.values = grown
			return nil
		}
	}
	_, text, err := wire.Cell(c.scratch, raw)
	if err != nil {
		return err
	}
	c.values, err = c.decimal.appendText(c.values, text)
	return err
}
