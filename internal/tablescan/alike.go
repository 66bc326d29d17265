package tablescan

import "context"

type alikeKey struct{}

// WithAlikeConnections has the effect of Options.AlikeConnections.
func WithAlikeConnections(ctx context.Context) context.Context {
	return context.WithValue(ctx, alikeKey{}, true)
}
