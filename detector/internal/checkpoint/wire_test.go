package checkpoint

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) {
	wiretest.Expect[key](t, "training-key")
	wiretest.Expect[wireState](t, "training-state")
}
