package copytext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/format"
)

// A variant is one of the three formats.
type variant uint8

const (
	csvFormat variant = iota
	textFormat
	spreadsheetFormat
)

// A layout is a variant and its options, checked and with their defaults filled in. It is the format.Format.
type layout struct {
	variant                    variant
	header, crlf, decimalComma bool
	delimiter, quote, escape   byte
	null                       string
	forceQuote                 []string
	forceQuoteAll              bool
	fieldRules
}

// NewCSV returns COPY's FORMAT csv.
func NewCSV(o format.Options) (format.Format, error) { return newLayout(csvFormat, o) }

// NewText returns COPY's FORMAT text.
func NewText(o format.Options) (format.Format, error) { return newLayout(textFormat, o) }

// NewSpreadsheet returns CSV for a person to open.
func NewSpreadsheet(o format.Options) (format.Format, error) { return newLayout(spreadsheetFormat, o) }

// Traits implements format.Format.
func (l *layout) Traits() format.Traits {
	t := format.Traits{
		Kind:    [...]*format.Kind{format.CSV, format.Text, format.Spreadsheet}[l.variant],
		Options: map[string]any{"header": l.header, "delimiter": string(rune(l.delimiter)), "null": l.null},
		UTF8:    l.variant == spreadsheetFormat, Parts: true, CheckColumns: l.checkColumns,
	}
	if l.variant != textFormat {
		t.Options["quote"] = string(rune(l.quote))
		t.Options["escape"] = string(rune(l.escape))
	}
	if l.crlf && l.variant == csvFormat {
		t.Options["crlf"] = true
	}
	return t
}

func newLayout(v variant, o format.Options) (format.Format, error) {
	l := &layout{variant: v, header: o.Header, decimalComma: o.DecimalComma, forceQuote: o.ForceQuote, forceQuoteAll: o.ForceQuoteAll}
	l.crlf = o.CRLF || v == spreadsheetFormat
	delimiter := ','
	if l.variant == textFormat {
		delimiter = '\t'
		l.null = `\N`
	} else if o.DecimalComma {
		delimiter = ';'
	}
	if o.Null != nil {
		l.null = *o.Null
	}
	l.delimiter = byte(cmp.Or(o.Delimiter, delimiter))
	l.quote = byte(cmp.Or(o.Quote, '"'))
	l.escape = cmp.Or(byte(o.Escape), l.quote)
	if err := l.check(&o); err != nil {
		return nil, err
	}
	l.fieldRules = l.newFieldRules()
	return l, nil
}

// check refuses what COPY refuses, and what would not be safe in a spreadsheet.
func (l *layout) check(o *format.Options) error {
	for i, r := range []rune{o.Delimiter, o.Quote, o.Escape} {
		if r < 0 || r >= utf8.RuneSelf {
			return fmt.Errorf("the %s %q must be a single one-byte character", []string{"delimiter", "quote", "escape"}[i], r)
		}
	}
	for i, name := range o.ForceQuote {
		if slices.Contains(o.ForceQuote[:i], name) {
			return fmt.Errorf("forced quoting names column %q more than once", name)
		}
	}
	text := l.variant == textFormat
	switch {
	case l.variant == spreadsheetFormat && (l.quote != '"' || l.escape != '"'):
		return errors.New("a spreadsheet reads only doubled double quotes, so quote and escape cannot be changed")
	case l.variant == spreadsheetFormat && (l.delimiter == '\'' || startsLikeFormula([]byte(l.null)) && l.null != "-"):
		return errors.New("the delimiter or the NULL marker would let a spreadsheet see a formula")
	case l.delimiter == '\n' || l.delimiter == '\r':
		return errors.New("the delimiter cannot be a newline or a carriage return")
	case text && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, l.delimiter) >= 0:
		return fmt.Errorf("the delimiter cannot be %q in the text format, where it has a meaning after a backslash", l.delimiter)
	case !text && l.delimiter == l.quote:
		return errors.New("the delimiter and the quote must differ")
	case strings.ContainsAny(l.null, "\r\n"):
		return errors.New("the NULL marker cannot hold a newline or a carriage return")
	case strings.IndexByte(l.null, l.delimiter) >= 0:
		return fmt.Errorf("the delimiter %q cannot appear in the NULL marker", l.delimiter)
	case !text && strings.IndexByte(l.null, l.quote) >= 0:
		return fmt.Errorf("the quote %q cannot appear in the NULL marker", l.quote)
	}
	return nil
}

func (l *layout) checkColumns(names []string) error {
	for _, name := range l.forceQuote {
		if !slices.Contains(names, name) {
			return fmt.Errorf("export: forced quoting names column %q, which the result does not have", name)
		}
	}
	return nil
}
