package machine

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/toy"
)

func binaryPath(sizes ...int) (layers []Layer) {
	for l, size := range sizes {
		layers = append(layers, Layer{Unit: Binary, Size: size, Parent: l + 1})
	}
	layers[len(layers)-1].Parent = -1
	return layers
}

var shapes = map[string][]Layer{
	"restricted": binaryPath(4, 3),
	"deep":       binaryPath(2, 2, 2, 1),
	"counts":     {{Unit: Count, Size: 3, Draws: 2, Parent: 1}, {Unit: Binary, Size: 2, Parent: 2}, {Unit: Count, Size: 2, Draws: 3, Parent: -1}},
	"two paths":  {{Unit: Binary, Size: 2, Parent: 1}, {Unit: Binary, Size: 2, Parent: 3}, {Unit: Binary, Size: 1, Parent: 3}, {Unit: Binary, Size: 2, Parent: -1}},
}

func randomMachine(layers []Layer, scale float64) *Machine {
	m, dice := New(layers), NewDice(7, 0)
	m.Jobs = 1
	for l := range m.Layers {
		layer := &m.Layers[l]
		for _, values := range [][]float32{layer.Bias, layer.W.Data} {
			for i := range values {
				values[i] = float32(scale * dice.NormFloat64())
			}
		}
		layer.Mean(layer.Usual)
	}
	return m
}

// enumerate lists every state, with log h + f summed term by term.
func enumerate(m *Machine) (all State, logs []float64) {
	configurations := [][]float32{nil}
	for _, layer := range m.Layers {
		for unit := range layer.Size {
			var longer [][]float32
			for _, c := range configurations {
				for value := range max(layer.Draws, 1) + 1 {
					next, sum := append(slices.Clone(c), float32(value)), float32(0)
					for _, v := range next[len(next)-1-unit:] {
						sum += v
					}
					if layer.Unit != Count || unit < layer.Size-1 || int(sum) == layer.Draws {
						longer = append(longer, next)
					}
				}
			}
			configurations = longer
		}
	}
	all, logs = m.NewState(len(configurations)), make([]float64, len(configurations))
	for i, c := range configurations {
		for l := range all {
			c = c[copy(all[l].Row(i), c):]
		}
		for l, layer := range m.Layers {
			logs[i] += math.Log(math.Gamma(float64(layer.Draws + 1)))
			for a, x := range all[l].Row(i) {
				logs[i] += float64(x*layer.Bias[a]) - math.Log(math.Gamma(float64(x+1)))
				for b := range layer.W.Cols {
					logs[i] += float64(x * layer.W.Row(a)[b] * all[layer.Parent].Row(i)[b])
				}
			}
		}
	}
	return all, logs
}

func code(s State, i int, layers ...int) (c int) {
	for l, x := range s {
		if len(layers) == 0 || slices.Contains(layers, l) {
			for _, v := range x.Row(i) {
				c = 4*c + int(v)
			}
		}
	}
	return c
}

func TestEachSamplerLeavesTheExactDistributionInvariant(t *testing.T) {
	const chains, rounds = 200, 500
	for name, layers := range shapes {
		m := randomMachine(layers, 1.2)
		all, logs := enumerate(m)
		for _, kind := range temper.Kinds() {
			dice := NewDice(1, 0)
			c := m.NewChains(m.RandomState(chains, dice), dice)
			// Few, distant levels make any slip in the acceptance rule large.
			sampler, seen := toy.Must(temper.New(c, temper.Options{Kind: kind, Levels: 3, Lowest: 0.2})), map[int]float64{}
			for round := -100; round < rounds; round++ {
				for i := 0; i < chains && round >= 0; i++ {
					seen[code(c.State, i)] += 1.0 / chains / rounds
				}
				sampler.Advance()
			}
			distance, logZ := 0.0, floats.LogSumExp(logs)
			for i, l := range logs {
				distance += math.Abs(seen[code(all, i)]-math.Exp(l-logZ)) / 2
			}
			if stats := sampler.Stats(); distance > 0.018 || stats.Acceptance < 0.1 || slices.Min(stats.Occupancy) < 0.15 {
				t.Errorf("%s, %s: total variation %.4f, %+v", name, kind, distance, stats)
			}
		}
	}
}

func TestAnnealingBracketsLogZ(t *testing.T) {
	for name, layers := range shapes {
		m := randomMachine(layers, 2)
		_, logs := enumerate(m)
		got, stderr, err := m.LogZ(t.Context(), 100, 300, NewDice(1, 0), func(int) {})
		if want := floats.LogSumExp(logs); err != nil || math.Abs(got-want) > 3*stderr || stderr > 0.05 {
			t.Errorf("%s: %.3f ± %.3f, want %.3f (%v)", name, got, stderr, want, err)
		}
	}
}

func TestOnlyASmallRBMHasAnExactLogZ(t *testing.T) {
	for _, layers := range [][]Layer{binaryPath(4, 3), binaryPath(2, 10), {{Unit: Count, Size: 3, Draws: 2, Parent: 1}, {Unit: Binary, Size: 2, Parent: -1}}} {
		m := randomMachine(layers, 2)
		_, logs := enumerate(m)
		if got, ok := m.ExactLogZ(); !ok || math.Abs(got-floats.LogSumExp(logs)) > 1e-3 {
			t.Errorf("%v: %.4f, want %.4f", layers, got, floats.LogSumExp(logs))
		}
	}
	for _, layers := range [][]Layer{binaryPath(4, 17), shapes["deep"]} {
		if _, ok := New(layers).ExactLogZ(); ok {
			t.Errorf("%v is summed", layers)
		}
	}
}

func TestGaussianLikelihoodIntegratesToOne(t *testing.T) {
	const n, step = 120, 0.2
	m := randomMachine([]Layer{{Unit: Gaussian, Size: 2, Parent: 1}, {Unit: Binary, Size: 3, Parent: -1}}, 1)
	grid := State{m.NewState(n * n)[0], {}}
	for i := range n * n {
		grid[0].Row(i)[0], grid[0].Row(i)[1] = step*float32(i/n-n/2), step*float32(i%n-n/2)
	}
	logZ, stderr, err := m.LogZ(t.Context(), 100, 500, NewDice(1, 0), func(int) {})
	if want := floats.LogSumExp(toy.Must(m.Bounds(t.Context(), grid))) + 2*math.Log(step); err != nil || math.Abs(logZ-want) > 3*stderr || stderr > 0.05 {
		t.Errorf("%.3f ± %.3f, want %.3f (%v)", logZ, stderr, want, err)
	}
}

// marginal returns log p + log Z of state i's visible layers, and each state's chance given them.
func marginal(m *Machine, all State, logs []float64, i int) (float64, []float64) {
	given := slices.Clone(logs)
	for j := range given {
		if code(all, j, m.Visible()...) != code(all, i, m.Visible()...) {
			given[j] = math.Inf(-1)
		}
	}
	total := floats.LogSumExp(given)
	for j := range given {
		given[j] = math.Exp(given[j] - total)
	}
	return total, given
}

func TestBoundLiesBelowTheLikelihood(t *testing.T) {
	for name, layers := range shapes {
		m := randomMachine(layers, 0.8)
		all, logs := enumerate(m)
		visible := make(State, len(all))
		for _, l := range m.Visible() {
			visible[l] = all[l]
		}
		for i, bound := range toy.Must(m.Bounds(t.Context(), visible)) {
			exact, _ := marginal(m, all, logs, i)
			if slack := exact - bound; slack < -1e-4 || slack > 0.6 || name == "restricted" && slack > 1e-4 {
				t.Fatalf("%s: the bound is %.4f and the likelihood %.4f", name, bound, exact)
			}
		}
	}
}

// The gradient is linear in the model's statistics, so steps against single states, each
// at the rate of its chance, add up to the exact one.
func TestGradientMatchesFiniteDifferencesOfTheBound(t *testing.T) {
	const item, epsilon = 5, 1e-2
	for name, layers := range shapes {
		m := randomMachine(layers, 0.6)
		all, logs := enumerate(m)
		visible := make(State, len(all))
		for _, l := range m.Visible() {
			visible[l] = all.Slice(item, item+1)[l]
		}
		posterior, gradient := m.newInference(1).run(visible, 50), New(layers)
		for i, l := range logs {
			gradient.newClimber(2).climb(posterior, all.Slice(i, i+1), float32(math.Exp(l-floats.LogSumExp(logs))))
		}
		check := func(got float32, value *float32) {
			var bounds [2]float64
			for side, shift := range []float32{epsilon, -2 * epsilon} {
				*value += shift
				_, logs := enumerate(m)
				bounds[side] = toy.Must(m.Bounds(t.Context(), visible))[0] - floats.LogSumExp(logs)
			}
			if *value += epsilon; math.Abs(float64(got)-(bounds[0]-bounds[1])/(2*epsilon)) > 2e-3 {
				t.Errorf("%s: gradient %.4f, difference %.4f", name, got, (bounds[0]-bounds[1])/(2*epsilon))
			}
		}
		for l, layer := range m.Layers {
			for i := range layer.Bias {
				check(gradient.Layers[l].Bias[i], &layer.Bias[i])
			}
			for i := range layer.W.Data {
				check(gradient.Layers[l].W.Data[i], &layer.W.Data[i])
			}
		}
	}
}

func TestNetworkGradientMatchesFiniteDifferences(t *testing.T) {
	const epsilon = 1e-2
	m, labels := randomMachine(binaryPath(3, 3, 2), 1), []int{0, 2, 1, 2}
	inputs, n := toy.Must(m.Inputs(t.Context(), m.RandomState(4, NewDice(1, 0))[0])), NewNetwork(m, 3)
	copy(n.Layers[2].W.Data, m.Layers[1].W.Data)
	stepped := &Network{Machine: n.Clone(), Context: State(n.Context).Clone()}
	tuner := newTuner(stepped, 4, NewDice(1, 0))
	tuner.keep, tuner.doubt, tuner.classPace = 1, 0, 1
	for _, layer := range stepped.Layers {
		clear(layer.Usual) // centred steps are not the plain gradient
	}
	tuner.step(inputs.Clone(), labels, 1)
	loss := func() (sum float64) {
		for i, c := range labels {
			sum -= math.Log(float64(n.Classify(inputs).Row(i)[c])) / 4
		}
		return sum
	}
	for _, pair := range [][2][]float32{
		{n.Layers[0].W.Data, stepped.Layers[0].W.Data}, {n.Layers[1].W.Data, stepped.Layers[1].W.Data}, {n.Layers[2].W.Data, stepped.Layers[2].W.Data},
		{n.Context[1].Data, stepped.Context[1].Data}, {n.Layers[1].Bias, stepped.Layers[1].Bias}, {n.Layers[3].Bias, stepped.Layers[3].Bias},
	} {
		for i, before := range pair[0] {
			pair[0][i] = before + epsilon
			up := loss()
			pair[0][i] = before - epsilon
			if want := (up - loss()) / (2 * epsilon); math.Abs(float64(before-pair[1][i])-want) > 1e-3 {
				t.Errorf("gradient %.4f, difference %.4f", before-pair[1][i], want)
			}
			pair[0][i] = before
		}
	}
}

// The machine has two modes, all on and all off, whose weights are 4 to 1. All chains start in the lighter.
func TestTemperingFindsTheWeightsOfDistantModes(t *testing.T) {
	const size, chains, steps = 6, 100, 4000
	m := New(binaryPath(size, size))
	m.Jobs = 1
	for i := range m.Layers[0].W.Data {
		m.Layers[0].W.Data[i], m.Layers[0].Bias[i%size], m.Layers[1].Bias[i%size] = 2.5, -7.5+float32(math.Log(4))/size, -7.5
	}
	for _, kind := range temper.Kinds() {
		c := m.NewChains(m.NewState(chains), NewDice(1, 0))
		sampler := toy.Must(temper.New(c, temper.Options{Kind: kind, Levels: 10, Lowest: 0.15}))
		var on, all float64
		budget := steps
		if kind == temper.Gibbs { // a tempered step takes a little longer, so this is more than equal time
			budget *= 4
		}
		for sampler.Stats().Steps < budget {
			sampler.Advance()
			for i := 0; i < chains && sampler.Stats().Steps > budget/2; i++ {
				on, all = on+float64(c.State[0].Row(i)[0]), all+1
			}
		}
		if t.Logf("%s: %.3f", kind, on/all); (math.Abs(on/all-0.8) < 0.04) == (kind == temper.Gibbs) {
			t.Errorf("%s gives the heavier mode %.3f", kind, on/all)
		}
	}
}
