package column

import "bytes"

// arrayTextToJSON returns the function that turns what array_out prints for arrays of elem into JSON.
func arrayTextToJSON(elem *Type) AppendFunc {
	return func(e *Encoder, dst, text []byte) (_ []byte, err error) {
		if startsWith(text, '[') { // JSON has no lower bounds
			_, text, _ = bytes.Cut(text, []byte{'='})
		}
		switch {
		case string(text) == "{}":
			return append(dst, "[]"...), nil
		case !startsWith(text, '{'):
			return dst, errArrayText
		}
		depth := 0
		for {
			for ; startsWith(text, '{') && depth < maxDimensions; depth++ {
				dst = append(dst, '[')
				text = text[1:]
			}
			dst, text, err = appendLiteralElement(e, dst, text, elem)
			if err != nil {
				return dst, err
			}
			for ; startsWith(text, '}') && depth > 0; depth-- {
				dst = append(dst, ']')
				text = text[1:]
			}
			switch {
			case depth == 0 && len(text) == 0:
				return dst, nil
			case depth == 0 || !startsWith(text, elem.delimiter):
				return dst, errArrayText
			}
			dst = append(e.pieces.spill(dst), ',')
			text = text[1:]
		}
	}
}

var errArrayText = wrongText("an array")

func startsWith(text []byte, c byte) bool { return len(text) > 0 && text[0] == c }

// cutElement takes the first element off the inside of an array's text. The element has lost its quotes, but not its
// backslashes, and is nil for NULL.
func cutElement(text []byte, delimiter byte) (element, rest []byte, escaped bool, _ error) {
	if !startsWith(text, '"') {
		end := 0
		for end < len(text) && text[end] != delimiter && text[end] != '}' && text[end] != '{' {
			end++
		}
		switch string(text[:end]) {
		case "":
			return nil, nil, false, errArrayText
		case "NULL":
			return nil, text[end:], false, nil
		}
		return text[:end], text[end:], false, nil
	}
	for end := 1; end < len(text); end++ {
		switch text[end] {
		case '"':
			return text[1:end], text[end+1:], escaped, nil
		case '\\':
			end++
			escaped = true
		}
	}
	return nil, nil, false, errArrayText
}

// appendUnescaped appends an element without its backslashes.
func appendUnescaped(dst, element []byte) []byte {
	for len(element) > 0 {
		var run []byte
		run, element = cutRun(element)
		dst = append(dst, run...)
	}
	return dst
}

// appendLiteralElement appends the JSON of the element at the start of text, and returns the text after it.
func appendLiteralElement(e *Encoder, dst, text []byte, elem *Type) (_, rest []byte, _ error) {
	element, rest, escaped, err := cutElement(text, elem.delimiter)
	switch {
	case err != nil:
	case element == nil:
		dst = append(dst, "null"...)
	case !escaped:
		dst, err = elem.textToJSON(e, dst, element)
	case elem.isJSON && e.FromGoValue: // it must be whole to be checked
		dst, err = elem.textToJSON(e, dst, appendUnescaped(nil, element))
	default:
		dst, err = appendEscapedElement(e, dst, element, elem)
	}
	return dst, rest, err
}

// appendEscapedElement appends the JSON of an element that has backslashes in the array's text. Only json, jsonb and
// the types that JSON has as strings can hold a quote or a backslash.
func appendEscapedElement(e *Encoder, dst, text []byte, elem *Type) (_ []byte, err error) {
	quote := `"`
	table := jsonEscapes
	if elem.isJSON {
		quote = ""
		table = lineBreaks
	}
	dst = append(dst, quote...)
	for len(text) > 0 && err == nil {
		var run []byte
		run, text = cutRun(text)
		dst, err = e.appendUTF8(e.pieces.spill(dst), run, table)
	}
	return append(dst, quote...), err
}

// cutRun drops a backslash from the start of text, and splits off the bytes up to the next backslash that escapes
// something. The last byte of text is never such a backslash.
func cutRun(text []byte) (run, rest []byte) {
	if text[0] == '\\' {
		text = text[1:]
	}
	if i := bytes.IndexByte(text[1:], '\\'); i >= 0 {
		return text[:1+i], text[1+i:]
	}
	return text, nil
}
