package dbm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/internal/machine"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// SampleOptions are the settings of [Model.Sample]. The zero value works.
type SampleOptions struct {
	Work
	// Count is the number of chains, by default 100. Each starts from noise.
	Count int
	// Steps is the number of Gibbs steps to spend, whatever the sampler; by default 5,000.
	Steps   int
	Sampler temper.Options
	// Tags, if set, are the only ones present, and the pictures are filled in from them.
	Tags []string
}

// Samples are the ends of some chains.
type Samples struct {
	// Vectors holds each chain's mean input, given the layer above. For a table of real numbers it is a
	// draw, since the means would lack some of the table's spread.
	Vectors [][]float32
	// Tags holds each chain's tags, if the machine has any.
	Tags  [][]string
	Stats temper.Stats
}

// Sample draws from the machine.
func (m *Model) Sample(ctx context.Context, o SampleOptions) (*Samples, error) {
	count, steps := cmp.Or(o.Count, 100), cmp.Or(o.Steps, 5000)
	if count < 1 || steps < 1 {
		return nil, errors.New("sampling needs at least one chain and one step")
	}
	mach, dice := m.machine.WithJobs(o.Jobs), machine.NewDice(o.Seed, 0)
	chains := mach.NewChains(mach.RandomState(count, dice), dice)
	if len(o.Tags) > 0 {
		start, err := m.statesOfTags(ctx, mach, o.Tags, count, dice)
		if err != nil {
			return nil, err
		}
		chains = mach.NewChains(start, dice)
		chains.Clamped[m.tagLayer()] = true
	}
	o.Sampler.Seed = o.Seed
	sampler, err := temper.New(chains, o.Sampler)
	if err != nil {
		return nil, err
	}
	for spent := 0; spent < steps; spent = sampler.Stats().Steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if sampler.Advance(); spent*10/steps < sampler.Stats().Steps*10/steps {
			sampler.Retune() // the chains have moved on from where the pilot found them
		}
		o.report("sampling", spent, steps)
	}
	chains.Step(nil, false)
	s := &Samples{Vectors: m.scaler.Invert(chains.Means[0], false).List(), Stats: sampler.Stats()}
	if m.margins != nil {
		s.Vectors = m.margins.Values(m.scaler.Invert(chains.State[0], false)).List()
	}
	for i := 0; i < count && len(m.tags) > 0; i++ {
		present := []string{}
		for tag, on := range chains.State[m.tagLayer()].Row(i) {
			if on > 0 {
				present = append(present, m.tags[tag])
			}
		}
		s.Tags = append(s.Tags, present)
	}
	return s, nil
}

// statesOfTags returns n states with the given tags. A chain settles on some picture before it
// hears its few tags, so many run freely, and the states are drawn from those by how well they fit.
func (m *Model) statesOfTags(ctx context.Context, mach *machine.Machine, tags []string, n int, dice *machine.Dice) (machine.State, error) {
	const pool, settling, rounds = 2000, 20, 10
	wanted, err := m.tagState(tags)
	if err != nil {
		return nil, err
	}
	free, layer := mach.NewChains(mach.RandomState(pool, dice), dice), m.tagLayer()
	for range settling {
		free.Step(nil, false)
	}
	pictures := make(machine.State, len(wanted))
	pictures[0] = free.State[0]
	heard, err := mach.Infer(ctx, pictures, rounds, layer)
	if err != nil {
		return nil, err
	}
	fits := make([]float64, pool)
	for i, chances := range heard[layer].List() {
		for tag, on := range wanted[layer].Data {
			fits[i] += float64(on) * math.Log(float64(chances[tag])+1e-30)
		}
		copy(free.State[layer].Row(i), wanted[layer].Data)
	}
	best := slices.Max(fits)
	for i, fit := range fits {
		fits[i] = math.Exp(fit - best)
	}
	choice, rows := distuv.NewCategorical(fits, dice.Rand), make([]int, n)
	for i := range rows {
		rows[i] = int(choice.Rand())
	}
	start := make(machine.State, len(wanted))
	for l, x := range free.State {
		start[l] = linear.Pick(x, rows)
	}
	return start, nil
}

// tagState is one item of which only the tags are given.
func (m *Model) tagState(tags []string) (machine.State, error) {
	if len(m.tags) == 0 {
		return nil, errNoTags
	}
	given := make(machine.State, len(m.machine.Layers))
	given[m.tagLayer()] = kernel.NewMatrix(1, len(m.tags))
	for _, name := range tags {
		tag := slices.Index(m.tags, name)
		if tag < 0 {
			return nil, fmt.Errorf("the machine knows no tag %q", name)
		}
		given[m.tagLayer()].Data[tag] = 1
	}
	return given, nil
}

// Draw returns the picture that a vector stands for, or nil unless the machine takes pixels.
func (m *Model) Draw(vector []float32) *imaging.Image {
	if m.encoder.Descriptor != nil {
		return m.encoder.Descriptor.Draw(vector)
	}
	if m.shape[0] == 0 || len(vector) != m.encoder.Len {
		return nil
	}
	picture := imaging.New(m.shape[0], m.shape[1], m.shape[2])
	kernel.Quantize(picture.Pix, vector, 255)
	return picture
}

// Filters returns what each unit of the first hidden layer looks for, around mid grey. It
// returns none unless the machine takes pixels.
func (m *Model) Filters() (pictures []*imaging.Image) {
	w := m.machine.Layers[0].W
	filters := kernel.NewMatrix(w.Cols, w.Rows)
	kernel.Transpose(filters, w)
	for _, f := range m.scaler.Invert(filters, true).List() {
		peak := max(slices.Max(f), -slices.Min(f), 1e-9)
		for i, v := range f {
			f[i] = 0.5 + v/peak/2
		}
		if p := m.Draw(f); p != nil {
			pictures = append(pictures, p)
		}
	}
	return pictures
}

// Completion is a picture as the machine sees it, its upper half, and that half completed.
type Completion struct{ Whole, Half, Completed *imaging.Image }

// Complete hides the lower half of each picture that can be read, and draws it anew.
func (m *Model) Complete(ctx context.Context, list []dataset.Example, w Work) ([]Completion, error) {
	const steps, averaged = 400, 10
	shape := m.Draw(make([]float32, m.encoder.Len))
	if shape == nil {
		return nil, errors.New("only a machine of pixels can complete pictures")
	}
	given, _, err := m.given(ctx, list, w)
	if err != nil {
		return nil, err
	}
	mach, dice := m.machine.WithJobs(w.Jobs), machine.NewDice(w.Seed, 0)
	whole, chains := m.scaler.Invert(given[0], false), mach.NewChains(mach.RandomState(given.Len(), dice), dice)
	keepUpper := func(x kernel.Matrix) kernel.Matrix {
		for i := range x.Rows {
			for plane := 0; plane < x.Cols; plane += shape.Width * shape.Height {
				copy(x.Row(i)[plane:][:shape.Width*(shape.Height/2)], whole.Row(i)[plane:])
			}
		}
		return x
	}
	completed, half := kernel.NewMatrix(whole.Rows, whole.Cols), kernel.NewMatrix(whole.Rows, whole.Cols)
	chains.Clamped[0] = true
	for step := range steps {
		if chains.State[0], err = m.scaler.Apply(keepUpper(m.scaler.Invert(chains.State[0], false))); cmp.Or(err, ctx.Err()) != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
		chains.Step(nil, true)
		if chains.Release(0); step >= steps-averaged {
			kernel.Axpy(completed.Data, 1, m.scaler.Invert(chains.Means[0], false).Data)
		}
	}
	linear.Scale(completed.Data, 1.0/averaged)
	copy(half.Data, slices.Repeat([]float32{0.5}, len(half.Data)))
	completed, half = keepUpper(completed), keepUpper(half)
	completions := make([]Completion, whole.Rows)
	for i := range completions {
		completions[i] = Completion{m.Draw(whole.Row(i)), m.Draw(half.Row(i)), m.Draw(completed.Row(i))}
	}
	return completions, nil
}
