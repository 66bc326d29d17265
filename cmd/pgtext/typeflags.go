package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pgtext/pgtext/export"
)

// setTypes sets the options that choose the types of columns in Parquet and in workbooks.
func (f *exportFlags) setTypes(opts *export.Options) (err error) {
	for _, list := range f.asText {
		// A value that is a list of SQL names is taken for names, and not for patterns.
		if names, err := parseNameLists("as-text", []string{list}); err == nil {
			opts.AsText = append(opts.AsText, names...)
		} else {
			opts.AsTextPatterns = append(opts.AsTextPatterns, splitPatterns(list)...)
		}
	}
	opts.UUIDAndTimeTypes = f.uuidAndTimeTypes
	if f.given("numeric-as-decimal") {
		opts.DecimalPrecision, opts.DecimalScale, err = parseDecimal(f.numericAsDecimal)
	}
	return err
}

// splitPatterns cuts a list at the commas that stand outside double quotes and brackets, and trims spaces.
func splitPatterns(list string) (patterns []string) {
	start, depth, quoted := 0, 0, false
	for i, c := range list {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == ',' && depth == 0:
			patterns = append(patterns, strings.TrimSpace(list[start:i]))
			start = i + 1
		}
	}
	return append(patterns, strings.TrimSpace(list[start:]))
}

// parseDecimal reads a precision and a scale, such as 38,9.
func parseDecimal(text string) (precision, scale int, _ error) {
	precisionText, scaleText, _ := strings.Cut(text, ",")
	precision, precisionErr := strconv.Atoi(strings.TrimSpace(precisionText))
	scale, scaleErr := strconv.Atoi(strings.TrimSpace(scaleText))
	if precisionErr != nil || scaleErr != nil || precision < 1 {
		return 0, 0, fmt.Errorf("--numeric-as-decimal must be a precision and a scale, such as 38,9, not %q", text)
	}
	return precision, scale, nil
}
