package pgtext

import (
	"database/sql/driver"
	"strings"
	"unsafe"

	"github.com/pgtext/pgtext/internal/backend"
)

// A stringMaker makes the strings that Scan hands over, with far less than one allocation for each.
//
// Short strings are cut from a shared block. Putting a string into an interface, which is called boxing, allocates
// its header, so the headers come from a shared block too. No part of a block is ever written twice.
type stringMaker struct {
	text    strings.Builder
	headers []string
	used    int // of headers
}

// An application that keeps one short string keeps its whole block alive. These limits bound how much that is.
const (
	textBlockSize   = 1024
	headerBlockSize = 32

	// The first blocks are smaller, since most queries return one row.
	firstTextBlockSize   = backend.MaxShortText
	firstHeaderBlockSize = 4
)

// make returns a copy of cell.
func (m *stringMaker) make(cell []byte) string {
	if len(cell) > backend.MaxShortText {
		return string(cell)
	}
	if len(cell) > m.text.Cap()-m.text.Len() {
		size := min(max(firstTextBlockSize, 2*m.text.Cap()), textBlockSize)
		m.text.Reset()
		m.text.Grow(size)
	}
	start := m.text.Len()
	m.text.Write(cell)
	return m.text.String()[start:]
}

// box puts s into an interface.
func (m *stringMaker) box(s string) driver.Value {
	if len(s) == 1 {
		return oneByteStrings[s[0]]
	}
	if m.used == len(m.headers) || len(s) > backend.MaxShortText {
		return m.boxRarely(s)
	}
	header := &m.headers[m.used]
	m.used++
	*header = s
	return boxInPlace(header)
}

// boxRarely is box for a string that shares no memory, or that needs a new block of headers.
func (m *stringMaker) boxRarely(s string) driver.Value {
	if len(s) > backend.MaxShortText || !canBoxInPlace {
		return s
	}
	m.headers = make([]string, min(max(firstHeaderBlockSize, 2*len(m.headers)), headerBlockSize))
	m.used = 0
	return m.box(s)
}

// oneByteStrings has a boxed string for each byte. It serves booleans and digits.
var oneByteStrings = func() (boxed [256]driver.Value) {
	for c := range boxed {
		boxed[c] = string([]byte{byte(c)})
	}
	return boxed
}()

// interfaceWords is how Go lays out an interface that has no methods.
type interfaceWords struct {
	typ  unsafe.Pointer
	data *string
}

// boxInPlace returns an interface that holds *s, without copying it. *s must never change afterwards.
// It may be called only if canBoxInPlace is true.
func boxInPlace(s *string) driver.Value {
	boxed := driver.Value("")
	(*interfaceWords)(unsafe.Pointer(&boxed)).data = s
	return boxed
}

// canBoxInPlace proves the layout that boxInPlace relies on, which the language does not promise: two interfaces that
// hold strings have the same first word, and each has a pointer to its string as the second.
// Without it each string is boxed in the ordinary way.
var canBoxInPlace = func() bool {
	var first, second driver.Value = "first", "second"
	if unsafe.Sizeof(first) != unsafe.Sizeof(interfaceWords{}) {
		return false
	}
	a := (*interfaceWords)(unsafe.Pointer(&first))
	b := (*interfaceWords)(unsafe.Pointer(&second))
	return a.typ == b.typ && a.data != b.data && *a.data == "first" && *b.data == "second"
}()
