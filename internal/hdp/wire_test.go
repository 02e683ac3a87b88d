package hdp

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) {
	wiretest.Expect[wireConcentrations](t, "topics-concentrations")
}
