package format

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pgtext/pgtext/internal/column"
)

// Options are export.Options, as far as they concern a format.
type Options struct {
	Header                   bool
	Delimiter, Quote, Escape rune
	Null                     *string
	ForceQuote               []string
	ForceQuoteAll            bool
	CRLF                     bool
	AsText                   bool // some columns are to be written as text; each Column says whether it is
	DecimalComma             bool
	NumbersAsStrings         bool
	UUIDAndTimeTypes         bool
	DecimalPrecision         int
	DecimalScale             int
}

// An option is one of those that only some formats take, or a set of them. All take Header, which many programs set
// for every export.
type option uint8

const (
	null option = 1 << iota
	delimiter
	quoting
	crlf
	decimalComma
	numbersAsStrings
	asText
	parquetTypes
)

// Check refuses the options that mean nothing for the format.
func (k *Kind) Check(o Options) error {
	for _, c := range []struct {
		option  option
		isSet   bool
		subject string
	}{
		{delimiter, o.Delimiter != 0, "a delimiter is"},
		{quoting, o.Quote != 0 || o.Escape != 0, "a quote or an escape is"},
		{quoting, o.ForceQuoteAll || len(o.ForceQuote) > 0, "forced quoting is"},
		{null, o.Null != nil, "a NULL marker is"},
		{crlf, o.CRLF, "CR LF line ends are"},
		{decimalComma, o.DecimalComma, "a decimal comma is"},
		{numbersAsStrings, o.NumbersAsStrings, "writing numbers as strings is"},
		{asText, o.AsText, "writing columns as text is"},
		{parquetTypes, o.UUIDAndTimeTypes, "the UUID and TIME types are"},
		{parquetTypes, o.DecimalPrecision != 0 || o.DecimalScale != 0, "a DECIMAL for numerics is"},
	} {
		if c.isSet && k.takes&c.option == 0 {
			var takers []string
			for _, other := range Kinds {
				if other.takes&c.option != 0 {
					takers = append(takers, other.Name)
				}
			}
			return fmt.Errorf("%s not for the %s format, only for %s", c.subject, k.Name, strings.Join(takers, ", "))
		}
	}
	if o.Null != nil && !column.IsText([]byte(*o.Null)) {
		return errors.New("the NULL marker must be UTF-8 without a zero byte")
	}
	return nil
}
