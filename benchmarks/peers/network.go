package peers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// Runtimes runs DINOv2 in ONNX Runtime and PyTorch, through benchmarks/network/peers.py. It counts time on the clock.
type Runtimes struct{ *session }

// NewRuntimes starts the script, from the root of the checkout, on a folder of weights. Its graphs are kept in another.
func NewRuntimes(ctx context.Context, python, weights, graphs string) (*Runtimes, error) {
	s := &session{process: exec.CommandContext(ctx, python, "-B", "benchmarks/network/peers.py", weights, graphs)}
	s.process.Stderr = os.Stderr
	if err := s.start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", python, err)
	}
	return &Runtimes{s}, nil
}

// Load makes every runtime ready for a picture.
func (r *Runtimes) Load(picture string, threads int) error {
	_, err := r.ask(fmt.Sprint("load ", threads, " ", picture), nil)
	return err
}

// Time runs one pass.
func (r *Runtimes) Time(name string) (time.Duration, error) {
	seconds, err := r.ask("time "+name, nil)
	return duration(seconds), err
}

// Cosine returns the mean cosine of a runtime's cells to PyTorch's in float32.
func (r *Runtimes) Cosine(name string) (float64, error) { return r.ask("cosine "+name, nil) }
