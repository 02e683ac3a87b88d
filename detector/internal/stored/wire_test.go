package stored

import (
	"bytes"
	"os"
	"testing"

	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
	"github.com/hierdet/hdet/internal/toy"
)

func TestWireTypes(t *testing.T) { wiretest.Expect[wireDetector](t, "detector") }

func TestVersion1IsWrittenAsItWasRead(t *testing.T) {
	for _, name := range []string{"detector-v1-imported.hdet", "detector-v1-compact-parts.hdet"} {
		want := toy.Must(os.ReadFile(toy.Stored(name, nil)))
		d := toy.Must(FromFile(name, toy.Must(modelfile.Decode(name, want))))
		if got := toy.Must(modelfile.Encode(toy.Must(d.File()))); !bytes.Equal(got, want) {
			t.Errorf("%s has changed", name)
		}
	}
}
