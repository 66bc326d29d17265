package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pgtext/pgtext/internal/column"
)

// A layout is Options that have been checked, with their defaults filled in.
type layout struct {
	format                   Format
	header, decimalComma     bool
	delimiter, quote, escape byte
	null                     string
	forceQuote               []string
	forceQuoteAll            bool
	needsUTF8                bool // the output declares itself UTF-8
	specials
}

// Validate returns the error for options that an export would refuse whatever its query.
func (o Options) Validate() error {
	_, err := o.layout()
	return err
}

func (o Options) layout() (*layout, error) {
	l := &layout{
		format: o.Format, header: o.Header, decimalComma: o.DecimalComma,
		forceQuote: o.ForceQuote, forceQuoteAll: o.ForceQuoteAll, needsUTF8: o.Format == Spreadsheet,
	}
	delimiter := ','
	if o.Format == Text {
		delimiter, l.null = '\t', `\N`
	} else if o.DecimalComma {
		delimiter = ';'
	}
	if o.Null != nil {
		l.null = *o.Null
	}
	delimiter, quote := cmp.Or(o.Delimiter, delimiter), cmp.Or(o.Quote, '"')
	l.delimiter, l.quote, l.escape = byte(delimiter), byte(quote), byte(cmp.Or(o.Escape, quote))
	if err := l.check(&o); err != nil {
		return nil, fmt.Errorf("export: %w", err)
	}

	switch o.Format {
	case CSV:
		l.specials = newSpecials("\r\n", l.delimiter, l.quote)
	case Text:
		l.specials = newSpecials("\b\t\n\v\f\r", l.delimiter, '\\')
	case Spreadsheet:
		l.specials = newSpecials("\r\n\t", l.delimiter, l.quote)
	}
	return l, nil
}

func (l *layout) check(o *Options) error {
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
	text := o.Format == Text
	switch {
	case o.Format < CSV || o.Format > Spreadsheet:
		return fmt.Errorf("unknown format %d", o.Format)
	case o.DecimalComma && o.Format != Spreadsheet:
		return errors.New("a decimal comma is only for the spreadsheet format")
	case text && (o.Quote != 0 || o.Escape != 0 || o.ForceQuoteAll || len(o.ForceQuote) > 0):
		return errors.New("quote, escape and forced quoting are not for the text format")
	case o.Format == Spreadsheet && (l.quote != '"' || l.escape != '"'):
		return errors.New("a spreadsheet reads only doubled double quotes, so quote and escape cannot be changed")
	case o.Format == Spreadsheet && (l.delimiter == '\'' || startsLikeFormula([]byte(l.null)) && l.null != "-"):
		return errors.New("the delimiter or the NULL marker would let a spreadsheet see a formula")
	case l.delimiter == '\n' || l.delimiter == '\r':
		return errors.New("the delimiter cannot be a newline or a carriage return")
	case text && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, l.delimiter) >= 0:
		return fmt.Errorf("the delimiter cannot be %q in the text format, where it has a meaning after a backslash", l.delimiter)
	case !text && l.delimiter == l.quote:
		return errors.New("the delimiter and the quote must differ")
	case strings.ContainsAny(l.null, "\r\n"):
		return errors.New("the NULL marker cannot hold a newline or a carriage return")
	case !column.IsText([]byte(l.null)):
		return errors.New("the NULL marker must be UTF-8 without a zero byte")
	case strings.IndexByte(l.null, l.delimiter) >= 0:
		return fmt.Errorf("the delimiter %q cannot appear in the NULL marker", l.delimiter)
	case !text && strings.IndexByte(l.null, l.quote) >= 0:
		return fmt.Errorf("the quote %q cannot appear in the NULL marker", l.quote)
	}
	return nil
}

// sessionLayout is layout for the functions that run the query themselves.
func (o Options) sessionLayout() (*layout, error) {
	if o.Location != nil {
		return nil, errors.New("export: Location is only for Rows: set the session's TimeZone instead")
	}
	return o.layout()
}

func (l *layout) checkColumns(names []string) error {
	for _, name := range l.forceQuote {
		if !slices.Contains(names, name) {
			return fmt.Errorf("export: forced quoting names column %q, which the result does not have", name)
		}
	}
	return nil
}

// checkEncoding refuses the client encodings in which a character can hold an ASCII byte: quoting would break it.
func (l *layout) checkEncoding(name string) error {
	// A pooler may report the name as the client spelled it.
	switch strings.ReplaceAll(strings.ReplaceAll(strings.ToUpper(name), "_", ""), "-", "") {
	case "UTF8", "UNICODE", "SQLASCII", "":
		return nil
	case "SJIS", "SHIFTJIS", "SHIFTJIS2004", "MSKANJI", "BIG5", "GBK", "UHC", "GB18030", "JOHAB",
		"WIN932", "WIN936", "WIN949", "WIN950", "WINDOWS932", "WINDOWS936", "WINDOWS949", "WINDOWS950":
		return fmt.Errorf("export: client_encoding %s is not supported, since its characters can hold ASCII bytes: use UTF8", name)
	}
	if l.needsUTF8 || strings.ContainsFunc(l.null, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return fmt.Errorf("export: this output needs client_encoding UTF8, not %s", name)
	}
	return nil
}
