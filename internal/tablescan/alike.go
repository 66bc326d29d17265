package tablescan

import "context"

type alikeKey struct{}

// WithAlikeConnections tells a Scan that all the connections of its pool have had the same statements, so that a
// policy or a function finds the same settings on each. Only a program that owns the pool can know that.
func WithAlikeConnections(ctx context.Context) context.Context {
	return context.WithValue(ctx, alikeKey{}, true)
}
