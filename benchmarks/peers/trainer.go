package peers

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

// Trainer runs dlib's structural_object_detection_trainer as dlib's documentation
// sets it up for faces: grey images doubled and mirrored, a window of 80x80 pixels,
// C = 1 and epsilon = 0.01.
type Trainer struct {
	driver driver
}

// Training is the outcome of one run of a [Trainer].
type Training struct {
	Loading  time.Duration // decoding, doubling and mirroring the training images
	Training time.Duration

	Precision, Recall, AP float64 // on the test images, by dlib's own evaluation
}

// NewTrainer compiles the driver, which takes up to a minute. Close removes it.
func NewTrainer(ctx context.Context) (*Trainer, error) {
	d, err := build(ctx, "dlib_train", dlib)
	if err != nil {
		return nil, err
	}
	return &Trainer{driver: d}, nil
}

// Train trains on dir's training.xml with the given number of threads, and tests on its testing.xml.
func (t *Trainer) Train(ctx context.Context, dir string, threads int) (Training, error) {
	output, err := t.driver.command(ctx, dir, strconv.Itoa(threads)).Output()
	if err != nil {
		return Training{}, fmt.Errorf("training dlib on %s: %w", dir, err)
	}
	var result Training
	var loading, training float64
	if _, err := fmt.Sscan(string(output), &loading, &training, &result.Precision, &result.Recall, &result.AP); err != nil {
		return Training{}, fmt.Errorf("reading dlib's result %q: %w", output, err)
	}
	result.Loading, result.Training = duration(loading), duration(training)
	return result, nil
}

// Close removes the compiled driver.
func (t *Trainer) Close() error {
	return t.driver.remove()
}
