package mine

import (
	"math/rand/v2"
	"testing"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/hog/layout"
	"github.com/hierdet/hdet/detector/internal/read"
	"github.com/hierdet/hdet/detector/internal/toyset"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
	"github.com/hierdet/hdet/internal/toy"
)

func TestTheFittedTemplatePeaksOnItsObject(t *testing.T) {
	ctx, run := t.Context(), toyset.Run()
	set := toy.Must(read.Photos(ctx, run, toyset.Hooks(t, 1, 0, 0, 0, 0), read.Options{Shrink: 1}))
	before := toy.Must(toy.Must(layout.Study(ctx, run, set, layout.Options{Mirror: layout.Never, Turn: layout.Never})).LayOut(ctx, hierprior.Tree{0}))
	m := toy.Must(Fit(ctx, run, before, Options{})).Proposer.(*hog.Model)
	picture, box := toyset.Hook(rand.New(rand.NewPCG(8, 8)), 0, 1)
	best := toy.Must(hog.NewPlan(m).NewScan(1).Peaks(ctx, imaging.NewMipmap(picture), hog.Query{}))[0][0]
	if best.Box.IoU(box) < 0.8 || best.Score < 0 {
		t.Errorf("the best peak is %+v, and the object at %v", best, box)
	}
	if before.Proposer.(*hog.Model).Templates[0].Filter.Weights != nil {
		t.Error("the given layout was changed")
	}
}

func TestQuotasFavourFrequentViews(t *testing.T) {
	if q := Quotas([]int{390, 15}); q[0] != 4*q[1] || q[0]+q[1] != tuning.leastAlarms {
		t.Errorf("got %v", q)
	}
}

func TestWireTypes(t *testing.T) {
	wiretest.Expect[positive](t, "training-place")
	wiretest.Expect[peak](t, "training-mine")
	wiretest.Expect[responses](t, "training-respond")
}
