package mocap

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) {
	wiretest.Expect[wireCoder](t, "clip-coder")
}
