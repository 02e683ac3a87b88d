package layout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// turnTrials lists some instances of each group that could gain from copies.
func turnTrials(set *photos.Set) (trials []int) {
	members := make([][]int, len(set.Groups()))
	for k, in := range set.Instances {
		if g := set.Classes[in.Class].Group; set.IsTraining(k) {
			members[g] = append(members[g], k)
		}
	}
	for _, ofGroup := range members {
		if n := len(ofGroup); tuning.leastToTurn <= n && n <= tuning.mostToTurn {
			trials = append(trials, stats.AtMost(ofGroup, tuning.turnSample)...)
		}
	}
	return trials
}

// turnedWarps holds an instance's warp upright, and then at each of the turns. It is a wire type.
type turnedWarps struct {
	Instance int       `json:"instance"`
	Warps    [][]uint8 `json:"warps"`
}

var turning = job.NewPass("turn", func(set *photos.Set, m stored.Cascade) func() job.Visitor[[]turnedWarps] {
	chosen, pixels := turnTrials(set), float64(tuning.turnPixels)
	return func() job.Visitor[[]turnedWarps] {
		cropper := hog.NewCropper(m.Proposer.(*hog.Model).Warp())
		var resampler imaging.Resampler
		var around imaging.Image
		var turned imaging.Mipmap
		return job.Seeing(func(_ context.Context, p job.Photo) (all []turnedWarps, _ error) {
			for k := p.First; k < p.End; k++ {
				if !slices.Contains(chosen, k) {
					continue
				}
				box, one := set.Instances[k].Box, turnedWarps{Instance: k}
				x, y := box.Centre()
				side := tuning.turnReach * max(box.W, box.H)
				resampler.Sample(&around, p.Picture, imaging.Centred(x, y, side, side), tuning.turnPixels, tuning.turnPixels)
				box = imaging.Centred(pixels/2, pixels/2, box.W*pixels/side, box.H*pixels/side)
				for _, degrees := range append([]int{0}, tuning.turns...) {
					turned.Reset(photos.TurnImage(&around, degrees))
					one.Warps = append(one.Warps, cropper.New(&turned, photos.NewRotation(around.Bounds(), degrees).Box(box)))
				}
				all = append(all, one)
			}
			return all, nil
		})
	}
})

// chooseTurns returns for each group the angles at which to copy its photos.
func chooseTurns(ctx context.Context, run *job.Run, w warps, m *hog.Model, rule Rule) ([][]int, error) {
	angles := make([][]int, len(w.set.Groups()))
	switch rule {
	case Always:
		return slices.Repeat([][]int{tuning.turns}, len(angles)), nil
	case Never:
		return angles, nil
	}
	list := wire.Each(turnTrials(w.set), func(k int) int { return w.set.Instances[k].Photo })
	slices.Sort(list)
	order := job.Order{Set: w.set, Photos: slices.Compact(list), Label: "trying other angles", Share: 0.2}
	byPhoto, err := turning.Run(ctx, run, order, stored.Cascade{Proposer: m})
	byGroup := make([][]turnedWarps, len(angles))
	for _, one := range slices.Concat(byPhoto...) {
		g := w.set.Classes[w.set.Instances[one.Instance].Class].Group
		byGroup[g] = append(byGroup[g], one)
	}
	for g, some := range byGroup {
		if len(some) > 0 {
			angles[g] = w.helpfulTurns(some)
		}
	}
	return angles, err
}

// helpfulTurns keeps an angle if, for enough boxes, the closest match in another photo
// is clearly closer once those photos are turned. Upright objects gain nothing that way,
// and neither do round ones.
func (w warps) helpfulTurns(some []turnedWarps) (helpful []int) {
	closest := make([][]float32, 1+len(tuning.turns))
	var upright kernel.Matrix
	for a := range closest {
		x := w.whiten(wire.Each(some, func(one turnedWarps) []uint8 { return one.Warps[a] }))
		for i := range x.Rows {
			linear.Normalise(x.Row(i))
		}
		if a == 0 {
			upright = x
		}
		closest[a] = make([]float32, len(some))
		for i, one := range some {
			for k, other := range some {
				if w.set.Instances[one.Instance].Photo != w.set.Instances[other.Instance].Photo {
					closest[a][i] = max(closest[a][i], kernel.Dot(upright.Row(i), x.Row(k)))
				}
			}
		}
	}
	for a, degrees := range tuning.turns {
		gained := 0
		for i := range some {
			if closest[a+1][i] > closest[0][i]+tuning.turnGain {
				gained++
			}
		}
		if float64(gained) >= tuning.turnShare*float64(len(some)) {
			helpful = append(helpful, degrees)
		}
	}
	return helpful
}

// addTurnedCopies returns the set with turned copies of the training photos for the groups
// that gain from them. Other groups ignore their objects there.
func addTurnedCopies(ctx context.Context, run *job.Run, w warps, m *hog.Model, rule Rule) (*photos.Set, error) {
	angles, err := chooseTurns(ctx, run, w, m, rule)
	if err != nil {
		return nil, err
	}
	set := w.set.Clone()
	for _, degrees := range tuning.turns {
		for _, i := range w.set.Where((*photos.Photo).IsTraining) {
			addCopy(set, set.Photos[i], degrees, func(class int) bool { return slices.Contains(angles[set.Classes[class].Group], degrees) })
		}
	}
	for g, classes := range set.Groups() {
		var names []string
		for _, c := range classes {
			set.Classes[c].Turned, names = len(angles[g]) > 0, append(names, set.Classes[c].Name)
		}
		if len(angles[g]) > 0 {
			run.Note(fmt.Sprintf("also learning %s turned by %v degrees", strings.Join(names, ", "), angles[g]))
		}
	}
	return set, nil
}

func addCopy(set *photos.Set, original photos.Photo, degrees int, turned func(class int) bool) {
	r := photos.NewRotation(original.Bounds, degrees)
	p := photos.Photo{
		Item: original.Item, Name: original.Name, Path: original.Path, Stored: original.Stored, Turn: degrees,
		Bounds: r.Bounds(), Ignored: wire.Each(original.Ignored, r.Box), Fold: original.Fold, First: len(set.Instances),
		Partly: original.Partly, Checked: original.Checked,
	}
	for _, o := range original.Objects {
		whole := r.Box(o.Box)
		box := whole.Intersect(p.Bounds)
		if !turned(o.Class) || box.Area() < tuning.turnVisible*whole.Area() {
			p.Ignored = append(p.Ignored, whole)
			continue
		}
		p.Objects = append(p.Objects, photos.Object{Class: o.Class, Box: box})
		if slices.ContainsFunc(set.InstancesOf(&original), func(in photos.Instance) bool { return in.Box == o.Box }) {
			set.Instances = append(set.Instances, photos.Instance{Class: o.Class, Photo: len(set.Photos), Box: box})
			set.Classes[o.Class].Training++
		}
	}
	if p.End = len(set.Instances); len(p.Objects) > 0 {
		set.Photos = append(set.Photos, p)
	}
}
