package service

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/server"
)

// Queue shares the cores among requests, in their order.
type Queue struct {
	// places has a token for each request that runs or waits.
	places  chan struct{}
	idle    chan *worker
	timeout time.Duration
}

// A worker keeps a scanner's scratch space from one request to the next.
type worker struct {
	jobs    int
	model   *detector.Model
	options detector.Options
	scanner *detector.Scanner
	numbers map[string]int
}

// NewQueue lets so many requests wait, and gives each a time to wait and to run in.
func NewQueue(jobs, waiting int, timeout time.Duration) *Queue {
	const jobsPerWorker = 4 // more gain little within one picture
	jobs = parallel.Jobs(jobs)
	workers := max(jobs/jobsPerWorker, 1)
	q := &Queue{make(chan struct{}, workers+waiting), make(chan *worker, workers), timeout}
	for range workers {
		q.idle <- &worker{jobs: jobs / workers}
	}
	return q
}

var errBusy = server.Errorf(http.StatusServiceUnavailable, "the server is busy; try again")

func (q *Queue) run(ctx context.Context, work func(context.Context, *worker) error) (err error) {
	select {
	case q.places <- struct{}{}:
		defer func() { <-q.places }()
	default:
		return errBusy
	}
	ctx, cancel := context.WithTimeout(ctx, q.timeout)
	defer cancel()
	select {
	case w := <-q.idle:
		defer func() { q.idle <- w }()
		err = work(ctx, w)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return server.Errorf(http.StatusServiceUnavailable, "there was no answer within %s", q.timeout)
	}
	return err
}

func (w *worker) scannerFor(model *detector.Model, options detector.Options) *detector.Scanner {
	if w.model != model || w.options != options {
		w.model, w.options, w.scanner, w.numbers = model, options, model.NewScanner(options), map[string]int{}
		for c, name := range model.Classes() {
			w.numbers[name] = c
		}
	}
	return w.scanner
}
