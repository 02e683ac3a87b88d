package machine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Plan is how a machine is trained.
type Plan struct {
	// Pretraining is the number of epochs for each hidden layer of a deep machine, and Epochs
	// that for the whole.
	Pretraining, Epochs int
	// Batch counts the items in a step, and the persistent chains.
	Batch int
	// Rate falls evenly to 0 over the epochs, and PretrainingRate over those of a lowest layer.
	Rate, PretrainingRate float64
	// Steps is the number of times that the sampler advances for each batch.
	Steps   int
	Sampler temper.Kind
	Levels  int
	Lowest  float64
	// Acceptance, if set, is what each epoch moves the lowest beta towards.
	Acceptance float64
	Seed       uint64
}

// Epoch is a point of the learning curves.
type Epoch struct {
	// Layer is the one being pretrained, or 0 for the whole machine.
	Layer int
	// Error is the mean squared error of the first input's reconstruction from the layer above.
	Error float64
	// Gap is the data's mean f less the chains'. It stays near 0 while the chains mix.
	Gap     float64
	Sampler temper.Stats
}

// Run is a training between two epochs, which is all that a checkpoint needs.
type Run struct {
	Plan    Plan
	Machine *Machine
	Chains  State
	// Walkers are the sampler's own chains, if it has any.
	Walkers *temper.Walkers[State]
	History []Epoch
	// lower holds what each pretrained layer makes of the data, once it is needed.
	lower State
}

// NewRun starts with small random weights, and visible biases that fit the data's means.
func NewRun(layers []Layer, data State, plan Plan) *Run {
	m, dice := New(layers), NewDice(plan.Seed, 0)
	for l := range m.Layers {
		layer := &m.Layers[l]
		for i := range layer.W.Data {
			layer.W.Data[i] = float32(dice.NormFloat64()*min(8/float64(layer.Size+layer.W.Cols), 0.3)) * layer.pace()
		}
		if data[l].Rows > 0 {
			layer.Usual = linear.MeanRow(data[l])
			layer.Bias = layer.baseField()
			continue
		}
		if layer.Unit == Binary { // units that start mostly off learn features that mix better
			layer.Bias = slices.Repeat([]float32{-2}, layer.Size)
		}
		copy(layer.Usual, layer.Bias)
		layer.Mean(layer.Usual)
	}
	return &Run{Plan: plan, Machine: m}
}

// hidden lists the layers to pretrain: none if there is only one, nor a top layer of words.
func (r *Run) hidden() (layers []int) {
	for l := range r.Machine.Layers {
		if r.Machine.children(l) != nil {
			layers = append(layers, l)
		}
	}
	if len(layers) == 1 || r.wordy() {
		return layers[:len(layers)-1]
	}
	return layers
}

// wordy reports whether the top layer is of counts, above a hidden layer.
func (r *Run) wordy() bool {
	m := r.Machine
	return m.Layers[m.Top()].Unit == Count && m.children(m.Top()-1) != nil
}

// Len returns the number of epochs in all.
func (r *Run) Len() int { return len(r.hidden())*r.Plan.Pretraining + r.Plan.Epochs }

// ErrDiverged is wrapped by the error of an epoch that ruined the weights.
var ErrDiverged = errors.New("training diverged")

// Next trains for one epoch. If that fails or is cancelled, the run stays as it was.
func (r *Run) Next(ctx context.Context, data State, progress func(done, total int)) error {
	next := *r
	next.Machine, next.Chains = r.Machine.Clone(), r.Chains.Clone()
	done, dice := len(r.History), NewDice(r.Plan.Seed, uint64(len(r.History)+1))
	var epoch Epoch
	var err error
	if pretraining := r.Len() - r.Plan.Epochs; done < pretraining {
		epoch, err = next.pretrain(ctx, data, r.hidden()[done/r.Plan.Pretraining], done%r.Plan.Pretraining, dice, progress)
	} else {
		if next.lower = nil; done == pretraining && r.wordy() {
			next.Machine.nameUnits()
		}
		epoch, err = next.trainJointly(ctx, data, done-pretraining, dice, progress)
	}
	if err != nil {
		return err
	}
	if why := next.Machine.ruin(epoch); why != "" {
		return fmt.Errorf("%w in epoch %d: %s; try a lower rate than %g", ErrDiverged, done+1, why, r.Plan.Rate)
	}
	next.History = append(next.History, epoch)
	*r = next
	return nil
}

// ruin tells what is wrong with the weights, or returns "".
func (m *Machine) ruin(e Epoch) string {
	const absurd = 200
	for l, layer := range m.Layers {
		if slices.ContainsFunc(layer.W.Data, func(w float32) bool { return !(w < absurd && w > -absurd) }) {
			return fmt.Sprintf("a weight of layer %d has passed %d", l+1, absurd)
		}
	}
	if !(math.Abs(e.Error)+math.Abs(e.Gap) < 1e12) {
		return "the energies are no longer finite"
	}
	return ""
}

// batches deals the data out at random. Binary inputs are drawn anew from their intensities.
// do gets the share of the epoch that has passed.
func (m *Machine) batches(ctx context.Context, data State, size int, dice *Dice, progress func(done, total int), do func(batch State, passed float64)) error {
	order, batch := dice.Perm(data.Len()), make(State, len(data))
	size = min(size, len(order))
	for l, x := range data {
		batch[l] = kernel.NewMatrix(min(x.Rows, size), x.Cols)
	}
	for first := 0; first+size <= len(order); first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		for l, x := range batch {
			for i := range x.Rows {
				if row := data[l].Row(order[first+i]); m.Layers[l].Unit == Binary {
					dice.coins.Toss(x.Row(i), row)
				} else {
					copy(x.Row(i), row)
				}
			}
		}
		do(batch, float64(first)/float64(len(order)))
		progress(first+size, len(order))
	}
	return nil
}

func (r *Run) trainJointly(ctx context.Context, data State, number int, dice *Dice, progress func(done, total int)) (Epoch, error) {
	const retuneEvery, measureEvery = 50, 20
	m, plan := r.Machine, r.Plan
	inf, climber := m.newInference(plan.Batch), m.newClimber(2*plan.Batch)
	inf.rough = len(m.Layers) > len(m.Visible())+1 // an RBM's means take one product anyway
	if r.Chains.Len() == 0 {
		r.Chains = m.StatesNear(data, plan.Batch, dice)
	}
	chains := m.NewChains(r.Chains, dice)
	sampler, err := r.sampler(data, chains, number)
	if err != nil {
		return Epoch{}, err
	}
	var epoch Epoch
	step, measured := 0, 0.0
	err = m.batches(ctx, data, plan.Batch, dice, progress, func(batch State, passed float64) {
		posterior := inf.run(batch, len(m.Layers)-1)
		if step%retuneEvery == retuneEvery-1 {
			sampler.Retune()
		}
		for range plan.Steps {
			sampler.Advance()
		}
		if sampler.Kind != temper.Gibbs { // the chains' means are not those of the states they took over
			chains.Step(nil, false)
		}
		if step%measureEvery == 0 {
			epoch.Error, epoch.Gap, measured = epoch.Error+m.reconstructionError(posterior), epoch.Gap+m.gap(posterior, chains), measured+1
		}
		m.track(posterior)
		dream := chains.smoothed()
		for l := 0; l < len(dream) && inf.rough; l++ {
			m.Layers[l].prune(dream[l])
		}
		climber.climb(posterior, dream, float32(plan.Rate*(1-(float64(number)+passed)/float64(plan.Epochs))))
		step++
	})
	if number == 0 || r.Walkers != nil || plan.Sampler == Auto { // a run that the first release began goes on without
		r.Walkers = withStates(sampler.Walkers(), func(c *Chains) State { return c.State })
	}
	return Epoch{Error: epoch.Error / measured, Gap: epoch.Gap / measured, Sampler: sampler.Stats()}, err
}

// StatesNear draws n states from the posteriors of random items.
func (m *Machine) StatesNear(data State, n int, dice *Dice) State {
	rows, given := make([]int, n), make(State, len(data))
	for i := range rows {
		rows[i] = dice.IntN(data.Len())
	}
	for l, x := range data {
		if x.Rows > 0 {
			given[l] = linear.Pick(x, rows)
		}
	}
	s := m.newInference(n).run(given, 5)
	for l, x := range s {
		m.Layers[l].draws(x, x, dice)
	}
	return s
}

func (m *Machine) reconstructionError(s State) float64 {
	again := kernel.NewMatrix(s.Len(), m.Layers[0].Size)
	m.field(again, 0, s)
	m.Layers[0].means(again)
	return squaredError(again, s[0])
}

func squaredError(a, b kernel.Matrix) (sum float64) {
	for i := range a.Rows {
		x, y := a.Row(i), b.Row(i)
		sum += float64(kernel.Dot(x, x) + kernel.Dot(y, y) - 2*kernel.Dot(x, y))
	}
	return sum / float64(a.Rows*a.Cols)
}

func (m *Machine) gap(data State, chains *Chains) (gap float64) {
	ofData, ofChains := make([]float64, data.Len()), make([]float64, chains.Len())
	m.logDensity(ofData, data, m.NewState(data.Len()))
	chains.LogDensity(ofChains)
	for _, f := range ofData {
		gap += f / float64(len(ofData))
	}
	for _, f := range ofChains {
		gap -= f / float64(len(ofChains))
	}
	return gap
}
