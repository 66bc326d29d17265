package copytext

// appendField appends text as one field. alone says that it is the only field of its row.
func (l *layout) appendField(dst, text []byte, forceQuote, alone bool) []byte {
	special := l.index(text)
	switch {
	case l.variant == textFormat && special >= 0:
		return l.appendEscaped(append(dst, text[:special]...), text[special:])
	// Unquoted, these would be read back as NULL and as the end of the data.
	case l.variant != textFormat && (special >= 0 || forceQuote || string(text) == l.null || alone && string(text) == `\.`):
		return l.appendQuoted(dst, text)
	}
	return append(dst, text...)
}

func (l *layout) appendQuoted(dst, text []byte) []byte {
	quote, escape := l.quote, l.escape
	dst = append(dst, quote)
	start := 0
	for i, c := range text {
		if c == quote || c == escape {
			dst, start = append(append(dst, text[start:i]...), escape), i
		}
	}
	return append(append(dst, text[start:]...), quote)
}

func (l *layout) appendEscaped(dst, text []byte) []byte {
	for {
		i := l.index(text)
		if i < 0 {
			return append(dst, text...)
		}
		c := text[i]
		if '\b' <= c && c <= '\r' {
			c = "btnvfr"[c-'\b']
		}
		dst, text = append(append(dst, text[:i]...), '\\', c), text[i+1:]
	}
}

// cannotBeSpecial reports whether no text over this alphabet needs quotes or escapes.
func (l *layout) cannotBeSpecial(alphabet string) bool {
	var in [256]bool
	for _, c := range []byte(alphabet) {
		if l.table[c] {
			return false
		}
		in[c] = true
	}
	couldBeMarker := l.null != "" && l.variant != textFormat
	for _, c := range []byte(l.null) {
		couldBeMarker = couldBeMarker && in[c]
	}
	return alphabet != "" && !couldBeMarker
}
