package format

import "fmt"

// Options are export.Options, as far as they concern a format. Each format refuses those that mean nothing for it.
type Options struct {
	Header                   bool
	Delimiter, Quote, Escape rune
	Null                     *string
	ForceQuote               []string
	ForceQuoteAll            bool
	CRLF                     bool
	AsText                   []string // for a format with that trait; a result need not have them all
	DecimalComma             bool
	NumbersAsStrings         bool
}

// CheckNotText refuses the options of delimited text and of JSON, for a format that is neither.
func (o Options) CheckNotText(k *Kind) error {
	var option string
	switch {
	case o.Delimiter != 0:
		option = "a delimiter"
	case o.Quote != 0 || o.Escape != 0:
		option = "a quote or an escape"
	case o.ForceQuoteAll || len(o.ForceQuote) > 0:
		option = "forced quoting"
	case o.DecimalComma:
		option = "a decimal comma"
	case o.NumbersAsStrings:
		option = "writing numbers as strings"
	default:
		return nil
	}
	return fmt.Errorf("%s is not for the %s format", option, k.Name)
}
