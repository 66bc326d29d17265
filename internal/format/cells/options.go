package cells

import (
	"fmt"

	"github.com/pgtext/pgtext/internal/format"
)

// CheckOptions refuses the options that are for delimited text or for JSON. name is the format's.
func CheckOptions(o format.Options, name string) error {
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
	return fmt.Errorf("%s is not for the %s format", option, name)
}
