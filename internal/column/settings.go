package column

import "github.com/pgtext/pgtext/textcodec"

// A Setting is one of the server's settings that change how values are printed, or a set of them.
type Setting uint8

// The settings, each with what the client needs of it.
const (
	DateStyle     Setting = 1 << iota // its style and order are known
	TimeZone                          // the client's rules for the zone are the server's
	FloatDigits                       // extra_float_digits is above 0
	ByteaOutput                       // bytea_output is hex
	IntervalStyle                     // it is postgres, on PostgreSQL 17 or later
)

// Settings are what the client knows of a session's settings. The zero value knows nothing.
type Settings struct {
	// Known lists the settings that the client can follow.
	Known Setting
	Style textcodec.DateStyle
	Zone  *textcodec.Zone
}

// WantsBinary reports whether an export should ask for a type in binary: the client must be sure to print what the
// server would, and that must save the server some work.
func (s *Settings) WantsBinary(t *Type) bool {
	// A bool's text is one byte too, and spares the server the buffer of 1 kB that it allocates for each binary value.
	return t.HasBinary() && !t.prefersText && t != Bool && t.Needs&^s.Known == 0
}

// Encoder returns the encoder for a column of type t in this session.
func (s *Settings) Encoder(t *Type, binary bool) Encoder {
	return Encoder{Type: t, Binary: binary && !t.isText(), Style: s.Style, Zone: s.Zone}
}
