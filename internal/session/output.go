package session

import (
	"strings"

	"github.com/pgtext/pgtext/internal/column"
)

// Output has the values of the settings that only exports follow, as SHOW gives them.
type Output struct {
	FloatDigits, ByteaOutput, IntervalStyle, ServerVersion string
}

// Known returns those under which the client prints what the server does.
func (o Output) Known() column.Setting {
	major, _, _ := strings.Cut(o.ServerVersion, ".")
	return Settings{"extra_float_digits": o.FloatDigits, "bytea_output": o.ByteaOutput, "IntervalStyle": o.IntervalStyle, Version: major + "0000"}.Followed().Known
}
