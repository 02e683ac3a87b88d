package parallel

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

func TestForVisitsEachIndexOnce(t *testing.T) {
	seen := make([]int, 1000)
	if err := For(t.Context(), 3, len(seen), func(_, i int) error { seen[i]++; return nil }); err != nil {
		t.Fatal(err)
	}
	for i, n := range seen {
		if n != 1 {
			t.Fatalf("index %d visited %d times", i, n)
		}
	}
}

func TestForReturnsTheFirstFailure(t *testing.T) {
	err := For(t.Context(), 4, 100, func(_, i int) error {
		if i >= 7 {
			return fmt.Errorf("piece %d", i)
		}
		return nil
	})
	if err == nil || err.Error() != "piece 7" {
		t.Fatalf("got %v, want piece 7", err)
	}
}

func TestForStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	err := For(ctx, 1, 100, func(_, _ int) error { calls++; cancel(); return nil })
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Fatalf("got %v after %d calls, want cancellation after 1", err, calls)
	}
}
