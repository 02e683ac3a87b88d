package pretrained

import (
	"os"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/toy"
)

func TestModelIsSmallAndWhole(t *testing.T) {
	if m := toy.Must(VOC2007()); len(voc2007) > 5e6 || len(m.Classes()) != 20 || m.Classes()[14] != "person" {
		t.Errorf("%d bytes, of the classes %v", len(voc2007), m.Classes())
	}
}

func TestModelFindsWhatIsLabelled(t *testing.T) {
	if os.Getenv("HDET_DATA") == "" {
		t.Skip("HDET_DATA is not set")
	}
	set, err := dataset.Open(t.Context(), "voc2007", dataset.Options{Split: "trainval"})
	if err != nil {
		t.Skip("HDET_DATA holds no VOC2007: ", err)
	}
	scanner, right := toy.Must(VOC2007()).NewScanner(detector.Options{}), 0
	for _, item := range set.Items[:10] {
		found := toy.Must(scanner.Detect(t.Context(), toy.Must(item.Load())))
		for _, o := range item.Objects {
			if len(found) > 0 && found[0].Class == set.Classes[o.Class] && found[0].Box.IoU(o.Box) > 0.5 {
				right++
			}
		}
	}
	if right < 6 {
		t.Errorf("the best detection is right in %d of 10 photos", right)
	}
}
