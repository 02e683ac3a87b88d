// Package parallel spreads numbered pieces of work over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Jobs returns n, or the number of usable cores when n is not positive.
func Jobs(n int) int {
	if n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For calls do(worker, i) for each i in [0, n), starting them in order. The
// worker is in [0, Jobs(jobs)) and no two calls with the same worker overlap, so
// it can index scratch space. After a failure or cancellation no more calls
// start; For returns the error of the lowest i that failed, or else ctx's.
func For(ctx context.Context, jobs, n int, do func(worker, i int) error) error {
	return NewLoop(min(Jobs(jobs), max(n, 1)), do).Run(ctx, n)
}

// Loop is a [For] that can run again and again without allocating, one run at a time.
type Loop struct {
	do      func(worker, i int) error
	helpers []func()
	next    atomic.Int64
	running sync.WaitGroup

	ctx context.Context
	n   int

	mu       sync.Mutex
	failedAt int
	failure  error
}

// NewLoop returns a Loop that shares the calls of do among Jobs(jobs) workers.
func NewLoop(jobs int, do func(worker, i int) error) *Loop {
	l := &Loop{do: do}
	for worker := 1; worker < Jobs(jobs); worker++ {
		l.helpers = append(l.helpers, func() {
			l.work(worker)
			l.running.Done()
		})
	}
	return l
}

// Run does the pieces in [0, n).
func (l *Loop) Run(ctx context.Context, n int) error {
	l.ctx, l.n, l.failedAt, l.failure = ctx, n, n, nil
	l.next.Store(0)
	for _, help := range l.helpers[:min(len(l.helpers), max(n-1, 0))] {
		l.running.Add(1)
		go help()
	}
	l.work(0)
	l.running.Wait()
	if l.ctx = nil; l.failure != nil {
		return l.failure
	}
	return ctx.Err()
}

func (l *Loop) work(worker int) {
	for l.ctx.Err() == nil {
		i := int(l.next.Add(1)) - 1
		if i >= l.n {
			return
		}
		if err := l.do(worker, i); err != nil {
			l.next.Store(int64(l.n))
			l.mu.Lock()
			if i < l.failedAt {
				l.failedAt, l.failure = i, err
			}
			l.mu.Unlock()
		}
	}
}
