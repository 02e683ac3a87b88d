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
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failedAt = n
		failure  error
		wg       sync.WaitGroup
	)
	work := func(worker int) {
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			if err := do(worker, i); err != nil {
				next.Store(int64(n))
				mu.Lock()
				if i < failedAt {
					failedAt, failure = i, err
				}
				mu.Unlock()
			}
		}
	}
	for worker := 1; worker < min(Jobs(jobs), n); worker++ {
		wg.Go(func() { work(worker) })
	}
	work(0)
	wg.Wait()
	if failure != nil {
		return failure
	}
	return ctx.Err()
}
