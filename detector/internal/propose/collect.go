package propose

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
)

// Candidates holds, by photo, those that reach the stage in training. It is a wire type.
type Candidates struct {
	// Scanned is false for a photo that the budget had no room for.
	Scanned []bool     `json:"scanned"`
	Records [][]Record `json:"records"`
}

// Record is a [candidate.Candidate]. There are millions, so it is small.
type Record struct {
	View    int32   `json:"v"`
	X       float32 `json:"x"`
	Y       float32 `json:"y"`
	W       float32 `json:"w"`
	H       float32 `json:"h"`
	Margin  float32 `json:"m"`
	LogOdds float32 `json:"o,omitempty"`
}

func newRecord(c candidate.Candidate) Record {
	b := c.Box
	return Record{int32(c.View), float32(b.X), float32(b.Y), float32(b.W), float32(b.H), float32(c.Margin), float32(c.LogOdds)}
}

func (r Record) box() imaging.Box {
	return imaging.Box{X: float64(r.X), Y: float64(r.Y), W: float64(r.W), H: float64(r.H)}
}

var scanning = job.NewPass("scan", func(_ *photos.Set, m stored.Cascade) func() job.Visitor[[]Record] {
	plan := m.Proposer.Prepare(nil)
	return func() job.Visitor[[]Record] {
		scanner := plan.NewScanner(1)
		return job.Seeing(func(ctx context.Context, p job.Photo) ([]Record, error) {
			if err := scanner.Open(ctx, p.Picture, candidate.Mode{}); err != nil {
				return nil, err
			}
			found, err := scanner.Propose(ctx, nil)
			return wire.Each(found, newRecord), err
		})
	}
})

// Collect scans as many photos as the budget has room for the candidates of, at about
// perPhoto each. One scan serves all the rounds of all the stages.
func Collect(ctx context.Context, run *job.Run, l Layout, perPhoto float64) (Candidates, error) {
	room := float64(run.Budget(job.Candidates)) / tuning.recordBytes / (tuning.spare * perPhoto)
	list := scanOrder(l.Set)
	list = list[:min(len(list), int(room))]
	found, err := scanning.Run(ctx, run, job.Order{Set: l.Set, Photos: list, Label: "collecting candidates", Share: 1}, stored.Cascade{Proposer: l.Proposer})
	if err != nil {
		return Candidates{}, err
	}
	return byPhoto(l.Set, list, found), nil
}

func byPhoto(set *photos.Set, list []int, found [][]Record) Candidates {
	c := Candidates{make([]bool, len(set.Photos)), make([][]Record, len(set.Photos))}
	for k, i := range list {
		c.Scanned[i], c.Records[i] = true, found[k]
	}
	return c
}

// scanOrder lists the photos so that every third is held out while there are such.
func scanOrder(set *photos.Set) (list []int) {
	training, held := set.Where((*photos.Photo).IsTraining), set.Where(func(p *photos.Photo) bool { return !p.IsTraining() })
	for len(held) > 0 && len(training) >= 2 {
		list = append(list, training[0], training[1], held[0])
		training, held = training[2:], held[1:]
	}
	return slices.Concat(list, training, held)
}

// where lists the photos that pass a test, which sees whether each was scanned.
func (c Candidates) where(set *photos.Set, test func(p *photos.Photo, scanned bool) bool) (list []int) {
	for i := range set.Photos {
		if test(&set.Photos[i], c.Scanned[i]) {
			list = append(list, i)
		}
	}
	return list
}

// Testable lists the photos of some folds that can test a fit that left their fold out.
func (c Candidates) Testable(set *photos.Set, folds ...int) []int {
	return c.where(set, func(p *photos.Photo, scanned bool) bool {
		return scanned && p.Turn == 0 && !p.Guessed && slices.Contains(folds, p.Fold)
	})
}
