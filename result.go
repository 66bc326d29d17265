package pgtext

import (
	"context"
	"encoding"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var (
	_ fmt.Stringer             = Tag{}
	_ encoding.TextAppender    = Tag{}
	_ encoding.TextUnmarshaler = (*Tag)(nil)
)

// A Tag is the server's report of a finished statement, such as "INSERT 0 5" or "CREATE TABLE".
// It is never guessed from the SQL. The zero Tag is empty.
type Tag struct{ text string }

// CaptureTag empties tag, and returns a context whose statements fill it: an Exec when it returns, a query when its
// rows are closed. The tag is that of the last statement, so the context serves one goroutine.
//
// A statement that fails leaves the tag empty. So does a query that is cancelled before its rows are closed or read to
// their end, and any driver but pgx, lib/pq and mocktext. If database/sql refuses a statement before the driver hears of it,
// as with a context that is already cancelled, the tag stays as it was.
//
// Tags that ctx already captures are filled too. With a nil tag the context captures none, so goroutines may share it.
func CaptureTag(ctx context.Context, tag *Tag) context.Context {
	r := requestOf(ctx)
	if tag == nil {
		r.tags = nil
	} else {
		*tag = Tag{}
		r.tags = append(slices.Clip(r.tags), tag)
	}
	return context.WithValue(ctx, requestKey{}, &r)
}

func setTags(tags []*Tag, text string) {
	for _, tag := range tags {
		tag.text = text
	}
}

// String returns the tag as the server sent it.
func (t Tag) String() string { return t.text }

// AppendText appends the tag as the server sent it. It never fails.
func (t Tag) AppendText(b []byte) ([]byte, error) { return append(b, t.text...), nil }

// MarshalText returns the tag as the server sent it, so that JSON and log/slog show it. It never fails.
func (t Tag) MarshalText() ([]byte, error) { return t.AppendText(nil) }

// UnmarshalText sets the tag to text, so that a tag stored as JSON can be read back. It never fails.
func (t *Tag) UnmarshalText(text []byte) error {
	t.text = string(text)
	return nil
}

// Command returns the tag without its numbers, such as "INSERT" or "CREATE TABLE".
func (t Tag) Command() string { return strings.TrimRight(t.text, "0123456789 ") }

// RowsAffected returns the tag's count of rows, or 0 if it has none.
func (t Tag) RowsAffected() int64 {
	if !t.hasCount() {
		return 0
	}
	n, _ := strconv.ParseInt(t.text[strings.LastIndexByte(t.text, ' ')+1:], 10, 64) // the server sends digits
	return n
}

func (t Tag) hasCount() bool { return t.Command() != t.text }
