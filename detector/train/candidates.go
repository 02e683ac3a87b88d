package train

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/imaging"
)

// candidate is a box that reaches the judge being trained. There are millions, so it is small.
type candidate struct {
	View       int32
	X, Y, W, H float32
	// Margin is by how much it passed the stage before.
	Margin float32
}

const candidateBytes = 2 * 24 // with its copy in a checkpoint

func newCandidate(view int, b imaging.Box, margin float64) candidate {
	return candidate{int32(view), float32(b.X), float32(b.Y), float32(b.W), float32(b.H), float32(margin)}
}

func (c candidate) box() imaging.Box {
	return imaging.Box{X: float64(c.X), Y: float64(c.Y), W: float64(c.W), H: float64(c.H)}
}

var scanning = newPass("scan", func(t *trainer, _ order) func() visitor[[]candidate] {
	plan := roots.NewPlan(t.Model)
	return func() visitor[[]candidate] {
		scanner := plan.NewScanner(1)
		return seeing(func(ctx context.Context, _ int, picture *imaging.Mipmap) (found []candidate, _ error) {
			peaks, err := scanner.Scan(ctx, picture, roots.Query{})
			for v, ofView := range peaks {
				for _, p := range roots.Distinct(ofView) {
					found = append(found, newCandidate(v, p.Box, float64(p.Score-t.Model.Views[v].Threshold)))
				}
			}
			return slices.Clone(found), err
		})
	}
})

func (t *trainer) falseAlarmsPerPhoto() float64 {
	sum := 0.0
	for _, q := range t.quotas() {
		sum += q
	}
	return sum
}

// scanOrder lists as many photos as the budget has room for the candidates of.
// Every third is held out while there are such.
func (t *trainer) scanOrder() []int {
	taught, held := t.photosWhere(isTaught), t.photosWhere(func(p *photo) bool { return !isTaught(p) })
	var list []int
	for len(held) > 0 && len(taught) >= 2 {
		list = append(list, taught[0], taught[1], held[0])
		taught, held = taught[2:], held[1:]
	}
	list = slices.Concat(list, taught, held)
	room := float64(t.share(candidateShare)) / candidateBytes / (1.5 * t.falseAlarmsPerPhoto())
	return list[:min(len(list), int(room))]
}

// collectCandidates scans the photos once for all the rounds of the judges.
func (t *trainer) collectCandidates(ctx context.Context) error {
	list := t.scanOrder()
	found, err := scanning.run(ctx, t, order{Photos: list}, "collecting candidates", 1)
	if err != nil {
		return err
	}
	for k, i := range list {
		t.Photos[i].Scanned, t.Photos[i].Candidates = true, found[k]
	}
	return nil
}
