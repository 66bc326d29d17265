package querylog

import (
	"log/slog"
	"reflect"
)

// handlerTraits say which work a handler makes needless.
type handlerTraits struct {
	// Walking the stack for the source costs as much as writing a record.
	mayShowSource bool
	// Attributes that are given to WithAttrs are formatted once, and come out just as those of a record do.
	// Such a handler keeps no part of a record, either.
	preformats bool
}

// traitsOf reads the options of slog's own handlers, since slog has no way to ask. Of any other handler, or if the
// options are not where they are expected, it assumes nothing.
func traitsOf(handler slog.Handler) handlerTraits {
	switch handler.(type) {
	case *slog.JSONHandler, *slog.TextHandler:
		if opts := reflect.ValueOf(handler).Elem().FieldByName("opts"); opts.IsValid() && opts.Type() == reflect.TypeFor[slog.HandlerOptions]() {
			return handlerTraits{mayShowSource: opts.FieldByName("AddSource").Bool(), preformats: opts.FieldByName("ReplaceAttr").IsNil()}
		}
	}
	return handlerTraits{mayShowSource: true}
}
