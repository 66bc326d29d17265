package pqtext

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"time"

	"github.com/lib/pq"

	"github.com/pgtext/pgtext/internal/backend"
	"github.com/pgtext/pgtext/internal/column"
	"github.com/pgtext/pgtext/internal/source"
)

// A script stands in for a socket. It gives lib/pq messages from memory, and discards what lib/pq sends.
type script struct {
	net.Conn // for the methods that move no bytes
	messages bytes.Reader
	end      error // what Read returns after the messages
	written  int   // bytes in all
}

// newScript returns a script that has no socket behind it.
func newScript() *script {
	pipe, _ := net.Pipe()
	return &script{Conn: pipe, end: io.EOF}
}

func (s *script) Read(p []byte) (int, error) {
	if s.messages.Len() == 0 {
		return 0, s.end
	}
	return s.messages.Read(p)
}

func (s *script) Write(p []byte) (int, error) {
	s.written += len(p)
	return len(p), nil
}

// Dial and DialTimeout implement pq.Dialer.
func (s *script) Dial(_, _ string) (net.Conn, error) { return s, nil }

func (s *script) DialTimeout(_, _ string, _ time.Duration) (net.Conn, error) { return s, nil }

// connect returns a connection of lib/pq's to the script. The messages are what it reads after logging in.
func (s *script) connect(messages ...[]byte) (driver.Conn, error) {
	// With a password lib/pq looks at no file.
	connector, err := pq.NewConnectorConfig(pq.Config{Host: "script", Password: "none", SSLMode: pq.SSLModeDisable})
	if err != nil {
		return nil, err
	}
	connector.Dialer(s)
	loggedIn := appendMessage(nil, authentication, "\x00\x00\x00\x00")
	s.messages.Reset(slices.Concat(loggedIn, ready(idle)))
	conn, err := connector.Connect(context.Background())
	s.messages.Reset(slices.Concat(messages...))
	return conn, err
}

// ready returns a ReadyForQuery.
func ready(status byte) []byte { return []byte{readyForQuery, 0, 0, 0, 5, status} }

// describeRows returns a RowDescription. Only the fields' types and formats are in it.
func describeRows(fields []source.Field) []byte {
	body := be.AppendUint16(nil, uint16(len(fields)))
	for _, f := range fields {
		body = append(body, make([]byte, 1+4+2)...) // no name, table or column
		body = be.AppendUint32(body, f.OID)
		body = append(body, make([]byte, 2+4)...) // no size or modifier
		body = appendFormat(body, f.Binary)
	}
	return appendMessage(nil, rowDescription, string(body))
}

// dataRowOf returns a DataRow.
func dataRowOf(values ...string) []byte {
	body := column.Row(be.AppendUint16(nil, uint16(len(values))))
	for _, value := range values {
		body = body.Append([]byte(value))
	}
	return appendMessage(nil, dataRow, string(body))
}

// serverError returns the error that lib/pq makes of an ErrorResponse to sql. Only lib/pq can make one whose text has
// the position in the SQL.
func serverError(message []byte, sql string) error {
	// lib/pq returns only driver.ErrBadConn for a fatal error, and cannot read one of over 30,000 bytes.
	// So it first gets the same fields as a notice.
	notice := slices.Clone(message)
	notice[0] = noticeResponse
	conn, err := newScript().connect(notice, message, ready(idle))
	if err != nil {
		return err
	}
	var noticed *pq.Error
	pq.SetNoticeHandler(conn, func(e *pq.Error) { noticed = e })
	_, err = backend.Query(context.Background(), conn, backend.Call{SQL: sql})
	if _, ok := errors.AsType[*pq.Error](err); !ok && noticed != nil {
		return noticed
	}
	return err
}
