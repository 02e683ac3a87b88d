package layout

import (
	"math"
	"slices"
	"testing"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/read"
	"github.com/hierdet/hdet/detector/internal/toyset"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
	"github.com/hierdet/hdet/internal/toy"
)

func TestPhotosAreTurnedOnlyIfTheirObjectsAre(t *testing.T) {
	var everyWay []int
	for i := range 18 {
		everyWay = append(everyWay, i*20+i%3*4)
	}
	for want, angles := range map[bool][]int{false: make([]int, 18), true: everyWay} {
		run := toyset.Run()
		set := toy.Must(read.Photos(t.Context(), run, toyset.Hooks(t, 1, angles...), read.Options{Shrink: 1}))
		study := toy.Must(Study(t.Context(), run, set, Options{Auto, Auto}))
		l := toy.Must(study.LayOut(t.Context(), hierprior.Tree{0}))
		if l.Set.Classes[0].Turned != want || len(l.Set.Photos) > len(set.Photos) != want {
			t.Errorf("angles %v: %+v, in %d photos", angles, l.Set.Classes[0], len(l.Set.Photos))
		}
		if !want && (!study.Summaries[0].Handed || l.Set.Classes[0].Mirrored || !slices.Equal(l.ViewBoxes, []int{15})) {
			t.Errorf("an upright F: %+v, views of %v boxes", l.Set.Classes[0], l.ViewBoxes)
		}
	}
}

func TestAspectsGetAsFewShapesAsFit(t *testing.T) {
	got := toy.Must(clusterAspects(t.Context(), []float64{-1.1, -1, -0.9, 0.9, 1, 1.1}))
	if len(got) != 2 || math.Abs(got[0]+1) > 1e-6 || math.Abs(got[1]-1) > 1e-6 {
		t.Errorf("got %v", got)
	}
}

func TestAHandedSiblingKeepsARareClassFromBeingMirrored(t *testing.T) {
	set := &photos.Set{Classes: []photos.Class{{}, {}, {Group: 1}, {Group: 1}}}
	got := chooseMirroring(set, []tree.Summary{{Count: 50, Handed: true}, {Count: 2}, {Count: 50}, {Count: 1}}, Auto)
	for c, want := range []bool{false, false, true, true} {
		if got.Classes[c].Mirrored != want {
			t.Errorf("class %d: mirrored is %v", c, !want)
		}
	}
}

func TestWireTypes(t *testing.T) {
	wiretest.Expect[patch](t, "training-background")
	wiretest.Expect[turnedWarps](t, "training-turn")
}
