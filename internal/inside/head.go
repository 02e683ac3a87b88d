package inside

import "context"

type headKey struct{}

// WithHead asks training under a context to start from the box head in a file. A benchmark
// of new classes needs that, since the embedded head has seen their boxes.
func WithHead(ctx context.Context, path string) context.Context {
	return context.WithValue(ctx, headKey{}, path)
}

// HeadOf returns that file, or "".
func HeadOf(ctx context.Context) string {
	path, _ := ctx.Value(headKey{}).(string)
	return path
}
