package search

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) { wiretest.Expect[Matches](t, "training-search") }
