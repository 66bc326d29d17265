package column

import (
	"bytes"
	"slices"

	"github.com/pgtext/pgtext/textcodec"
)

// The functions here mirror JsonEncodeDateTime, which ignores DateStyle. Its text is that of the ISO style, but for
// a T between the date and the time, and an offset that always has its minutes.

func dateToJSON(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 4 {
		return dst, wrongLength("date", raw)
	}
	return append(textcodec.ISO.AppendDate(append(dst, '"'), int32(be.Uint32(raw))), '"'), nil
}

func timestampToJSON(_ *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 {
		return dst, wrongLength("timestamp", raw)
	}
	start := len(dst) + 1
	dst = textcodec.ISO.AppendTimestamp(append(dst, '"'), int64(be.Uint64(raw)))
	if text := dst[start:]; len(text) > dateLength && text[dateLength] == ' ' {
		text[dateLength] = 'T'
		return append(dst, '"'), nil
	}
	return append(isoToJSON(dst, start), '"'), nil
}

func timestampTZToJSON(e *Encoder, dst, raw []byte) ([]byte, error) {
	if len(raw) != 8 || e.Zone == nil {
		return dst, timestampTZError(raw)
	}
	start := len(dst) + 1
	dst = textcodec.ISO.AppendTimestampTZ(append(dst, '"'), int64(be.Uint64(raw)), e.Zone)
	// Most values have a year of four digits, and end in an offset of whole hours.
	if text := dst[start:]; len(text) > dateLength && text[dateLength] == ' ' && isSign(text[len(text)-3]) {
		text[dateLength] = 'T'
		return append(dst, `:00"`...), nil
	}
	return append(isoToJSON(dst, start), '"'), nil
}

const dateLength = len("2000-01-01")

func isSign(c byte) bool { return c == '+' || c == '-' }

// isoTextToJSON takes the text of a date or a timestamp in the ISO style.
func isoTextToJSON(_ *Encoder, dst, text []byte) ([]byte, error) {
	if !isISO(text) {
		return dst, wrongText("a date or a timestamp in the ISO DateStyle")
	}
	return append(isoToJSON(append(append(dst, '"'), text...), len(dst)+1), '"'), nil
}

var isoBytes = bytesOf(isoAlphabet)

// isISO tells the ISO style from the others, none of which starts with four digits. Text that passes is short, and
// needs no escapes in JSON.
func isISO(text []byte) bool {
	if len(text) < dateLength || len(text) > 64 {
		return string(text) == "infinity" || string(text) == "-infinity"
	}
	for _, c := range text {
		if !isoBytes[c] {
			return false
		}
	}
	return isDigit(text[0]) && isDigit(text[1]) && isDigit(text[2]) && isDigit(text[3])
}

// isoToJSON changes the ISO text in dst[start:] into the form that JSON has.
func isoToJSON(dst []byte, start int) []byte {
	text := bytes.TrimSuffix(dst[start:], []byte(" BC"))
	space := bytes.IndexByte(text, ' ')
	if space < 0 { // a date or an infinity
		return dst
	}
	text[space] = 'T'
	last := len(text) - 1
	for isDigit(text[last]) {
		last--
	}
	if isSign(text[last]) {
		return slices.Insert(dst, start+len(text), ':', '0', '0')
	}
	return dst
}
