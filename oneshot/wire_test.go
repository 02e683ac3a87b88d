package oneshot

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) {
	wiretest.Expect[wireSettings](t, "oneshot")
}
