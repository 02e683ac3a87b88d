package inside

import "context"

type priorKey struct{}

// WithAnyPrior lets training under a context take up checkpoints whatever their prior. A comparison
// of the priors then runs the stages before the class weights only once.
func WithAnyPrior(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorKey{}, true)
}

// AnyPrior reports whether it may.
func AnyPrior(ctx context.Context) bool { return ctx.Value(priorKey{}) != nil }
