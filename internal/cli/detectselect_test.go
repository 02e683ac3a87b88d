package cli

import (
	"testing"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
)

func TestPartsAreDrawnOnlyWhenAsked(t *testing.T) {
	found := []detector.Detection{{Parts: []imaging.Box{{W: 4, H: 4}}}}
	for _, asked := range []bool{false, true} {
		if drawn := (selection{DrawParts: asked}).drawn(found); (drawn[0].Parts != nil) != asked || found[0].Parts == nil {
			t.Errorf("asked %v: %v is drawn of %v", asked, drawn, found)
		}
	}
}
