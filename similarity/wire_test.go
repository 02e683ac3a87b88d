package similarity

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) {
	wiretest.Expect[wireSettings](t, "index")
}
