package machine

import (
	"testing"

	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestWireTypes(t *testing.T) {
	wiretest.Expect[[]wireLayer](t, "dbm-layers")
	wiretest.Expect[wireScaler](t, "dbm-scaler")
	wiretest.Expect[wireCheckpoint](t, "dbm-checkpoint")
}
