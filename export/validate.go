package export

import (
	"github.com/pgtext/pgtext/internal/column"
)

// checkRowOptions refuses what is wrong with the options that work between the source and the format.
func (o Options) checkRowOptions() error {
	if o.Limit < 0 {
		return refusef("the limit cannot be %d rows: give 0 for no limit", o.Limit)
	}
	for name, header := range o.Headers {
		if header == "" || !column.IsText([]byte(header)) {
			return refusef("the header of column %q must be UTF-8 without a zero byte, and cannot be empty", name)
		}
	}
	_, err := mergeSettings(o.Settings)
	return err
}

// checkForServer is for the functions that run the query themselves.
func (o Options) checkForServer() error {
	if o.Location != nil {
		return refusef("Location is only for Rows and Values: give a TimeZone in Settings instead")
	}
	return nil
}
