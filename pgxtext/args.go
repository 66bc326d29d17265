package pgxtext

import (
	"context"
	"database/sql/driver"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgtext/pgtext/internal/backend"
)

// HoldArgs learns the parameters' types while the connection can still be asked, and puts stand-ins in place of
// Valuers. pgx still encodes what it sends, so nothing here can change that.
func (s *session) HoldArgs(ctx context.Context, call backend.Call, dst []backend.Arg) (backend.Call, []backend.Arg, error) {
	if s.conn.IsClosed() {
		return call, dst, driver.ErrBadConn
	}
	call, err := s.rewrite(ctx, call)
	opts := s.optionsOf(call)
	if err != nil || opts.count == len(call.Args) {
		return call, dst, err
	}
	args := backend.AppendArgs(dst, call.Args[opts.count:])
	if !strings.Contains(call.SQL, "$") { // the name of a prepared statement, or a mistake for pgx to report
		return call, unrenderable(args), nil
	}
	if opts.described {
		oids, err := s.describe(ctx, call, opts.Mode)
		// Normally the statement runs anyway, so that pgx and its tracer meet the error themselves. But if the error
		// has ended the transaction or the connection, a second try would only report that.
		if err != nil && (s.conn.IsClosed() || !s.idle()) {
			return call, unrenderable(args), s.failed(call, err)
		}
		if len(oids) != len(args) {
			return call, unrenderable(args), nil
		}
		for i, oid := range oids {
			args[i].OID = oid
		}
	}
	cloned := false
	for i := range args {
		arg := &args[i]
		switch arg.Value.(type) {
		case nil, string, int, int32, int64, float64, bool, time.Time, []byte: // these hold no Valuer
			continue
		}
		var ok bool
		if arg.Value, ok = repeatable(s.conn.TypeMap(), arg.OID, arg.Value); !ok {
			arg.State = backend.ArgUnrenderable
		}
		if !cloned { // a wrapper around pgtext may still use the slice
			call.Args, cloned = slices.Clone(call.Args), true
		}
		call.Args[opts.count+i].Value = arg.Value
	}
	return call, args, nil
}

func unrenderable(args []backend.Arg) []backend.Arg {
	for i := range args {
		args[i].State = backend.ArgUnrenderable
	}
	return args
}

// EncodeArgs encodes the arguments with pgx's own builder, and turns what that would send in binary into text.
func (s *session) EncodeArgs(_ string, _ bool, args []backend.Arg) {
	encoder, _ := argEncoders.Get().(*argEncoder)
	defer argEncoders.Put(encoder)
	backend.EncodeHeld(args, func(arg *backend.Arg) bool { return encoder.encode(s.conn.TypeMap(), arg) })
}

// An argEncoder is the memory for encoding one argument after another.
type argEncoder struct {
	builder pgx.ExtendedQueryBuilder
	oid     [1]uint32
	text    [64]byte
}

var argEncoders = sync.Pool{New: func() any { return new(argEncoder) }}

func (e *argEncoder) encode(types *pgtype.Map, arg *backend.Arg) (ok bool) {
	const firstUserOID = 16384
	if t, ok := types.TypeForOID(arg.OID); ok && arg.OID < firstUserOID {
		arg.Type = t.Name
	}
	if arg.Text, ok = arg.Value.(string); ok { // pgx sends a string as it is, to any type
		return true
	}
	if arg.OID == pgtype.Int8OID || arg.OID == pgtype.Int4OID {
		switch arg.Value.(type) {
		case int, int32, int64: // the commonest arguments, which need no trip through binary
			arg.Text = strconv.FormatInt(reflect.ValueOf(arg.Value).Int(), 10)
			return true
		}
	}
	var description *pgconn.StatementDescription
	if e.oid[0] = arg.OID; arg.OID != 0 {
		description = &pgconn.StatementDescription{ParamOIDs: e.oid[:]}
	}
	if e.builder.Build(types, description, []any{arg.Value}) != nil { // pgx has reported that error itself
		return false
	}
	text, ok := e.builder.ParamValues[0], true
	if arg.Null = text == nil; !arg.Null && e.builder.ParamFormats[0] == pgx.BinaryFormatCode {
		text, ok = appendParam(e.text[:0], types, arg.OID, text)
	}
	arg.Text = string(text)
	return ok
}

// describe returns the types of a statement's parameters. pgx keeps its own cache to itself, so the first use of
// a statement on a connection costs a round trip. It sends no SQL but the application's, and does not execute that.
func (s *session) describe(ctx context.Context, call backend.Call, mode pgx.QueryExecMode) ([]uint32, error) {
	oids, ok := s.paramTypes[call.SQL]
	if ok && call.Stmt == nil {
		return oids, nil
	}
	var description *pgconn.StatementDescription
	var err error
	if call.Stmt != nil {
		description, err = s.conn.Prepare(ctx, call.SQL, call.SQL) // finds the one that stdlib prepared
	} else {
		description, err = s.conn.PgConn().Prepare(ctx, "", call.SQL, nil)
	}
	if err != nil {
		return nil, err
	}
	if call.Stmt == nil && mode != pgx.QueryExecModeDescribeExec {
		s.paramTypes.Put(call.SQL, description.ParamOIDs)
	}
	return description.ParamOIDs, nil
}
