// Package proptest runs property tests from a fixed seed, so that every run tries the
// same cases. RAPID_SEED or -rapid.seed picks others.
package proptest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Check is [rapid.Check], seeded. Tests that call it must not be parallel.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
