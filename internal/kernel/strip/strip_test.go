package strip

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// group returns lanes of several characters: plain, huge, with an outlier, constant, zero, and one-sided.
func group(r *rand.Rand) *Group {
	var x Group
	for t := range Width {
		kind, outlier := r.IntN(8), r.IntN(Depth)
		for k := range x {
			v := float32(3 * r.NormFloat64())
			switch {
			case kind == 0 || kind == 1 && k == outlier:
				v *= 300
			case kind == 2:
				v = -1.5
			case kind == 3:
				v = 0
			case kind == 4:
				v = abs(v)
			}
			x[k][t] = v
		}
	}
	return &x
}

func gains(r *rand.Rand) *[Depth]float32 {
	var g [Depth]float32
	for k := range g {
		g[k] = float32(r.NormFloat64())
	}
	return &g
}

// outputs is what every kernel makes of one input.
type outputs struct {
	normalised, activated, rotated Group
	projected                      [ProjectRows]Lanes
	left, right, powers            [Most * 3]Block
	rounded                        [Depth / 4]Quads
	product, mixed                 [Most*Width + 8]Lanes
}

func (k routines) run(seed int) (o outputs) {
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	rows, groups, strips, scale := 8+8*(seed%8), 1+seed%3, 1+seed%Most, float32(16)
	k.normalise(o.normalised[:rows-4], group(r)[:rows-4], &NewNorm(rows-4, 1e-6).terms)
	o.activated = *group(r)
	k.gelu(&o.activated)
	k.rotate(&o.rotated, group(r), gains(r))
	k.project(&o.projected, gains(r)[:rows], group(r)[:rows/ProjectRows])
	k.round(o.rounded[:rows/4], group(r)[:rows], &scale)
	var tallies [len(o.powers)]Tally
	for i := range o.left {
		k.quantiseLeft(&o.left[i], group(r))
		k.quantiseRight(&o.right[i], group(r))
		k.exponentiate(&o.powers[i], &tallies[i], group(r))
	}
	k.weigh(o.powers[:groups], tallies[:groups])
	bias := (*[Width]float32)(gains(r)[:])
	k.product(o.product[:], Width+2, o.left[:groups], o.right[:], 3, strips, bias)
	values := o.left
	for i := range values {
		clear(values[i].halves[:])
		clear(values[i].offset[:])
	}
	k.product(o.mixed[:], Width, values[:groups], o.powers[:], 3, strips, bias)
	return o
}

func TestAssemblyMatchesTheTwinsBitForBit(t *testing.T) {
	for _, k := range accelerated() {
		t.Run(k.name, func(t *testing.T) {
			for seed := range 48 {
				got, want := k.run(seed), twins.run(seed)
				for name, same := range map[string]bool{
					"normalise": got.normalised == want.normalised, "gelu": got.activated == want.activated,
					"rotate": got.rotated == want.rotated, "project": got.projected == want.projected,
					"round": got.rounded == want.rounded, "quantiseLeft": got.left == want.left,
					"quantiseRight": got.right == want.right, "softmax": got.powers == want.powers,
					"product": got.product == want.product, "product of powers": got.mixed == want.mixed,
				} {
					if !same {
						t.Fatalf("seed %d: %s differs", seed, name)
					}
				}
			}
		})
	}
}

// A vector times itself, or its opposite, is the worst case for sums of 16 bits.
func TestProductsOfParallelVectorsDoNotOverflow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, k := range append(accelerated(), twins) {
		for trial := range 40 {
			x := group(r)
			var left, right [1]Block
			k.quantiseLeft(&left[0], x)
			sign := float32(1 - trial%2*2)
			var want Lanes
			for i := range x {
				for lane, v := range x[i] {
					want[lane] += sign * v * v
					x[i][lane] *= sign
				}
			}
			k.quantiseRight(&right[0], x)
			var c [Width]Lanes
			k.product(c[:], Width, left[:], right[:], 1, 1, new([Width]float32))
			for lane := range Width {
				if abs(c[lane][lane]-want[lane]) > 0.04*abs(want[lane]) {
					t.Fatalf("%s: got %v, want %v", k.name, c[lane][lane], want[lane])
				}
			}
		}
	}
}

func TestGELUIsNearItsDefinition(t *testing.T) {
	var x Group
	values := Matrix(x[:]).Data
	for i := range values {
		values[i] = float32(i-len(values)/2) / 50
	}
	inputs := slices.Clone(values)
	GELU(&x)
	for i, v := range inputs {
		if want := float64(v) * math.Erfc(-float64(v)/math.Sqrt2) / 2; math.Abs(float64(values[i])-want) > 2e-4 {
			t.Fatalf("GELU(%v) = %v, want %v", v, values[i], want)
		}
	}
}

func TestRotatingTwiceGivesTheGroupBack(t *testing.T) {
	x, eighth := group(rand.New(rand.NewPCG(3, 4))), (*[Depth]float32)(slices.Repeat([]float32{0.125}, Depth))
	var y Group
	Rotate(&y, x, eighth)
	Rotate(&y, &y, eighth)
	for i, v := range Matrix(x[:]).Data {
		if got := Matrix(y[:]).Data[i]; abs(got-v) > 1e-3 {
			t.Fatalf("value %d: got %v, want %v", i, got, v)
		}
	}
}

func TestSoftmaxIsNearItsDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var (
		scores  [3]Group
		blocks  [3]Block
		tallies [3]Tally
		totals  [Width]float64
	)
	for g := range scores {
		for i := range Depth * Width {
			v := 500 + float32(2*r.NormFloat64())
			scores[g][i/Width][i%Width] = v
			totals[i%Width] += math.Exp2(float64(v))
		}
		blocks[g].SetPowers(new(scores[g]), &tallies[g])
	}
	Weigh(blocks[:], tallies[:])
	for g, b := range blocks {
		for i := range Depth * Width {
			k, lane := i/Width, i%Width
			got, want := float32(b.codes[k/4][lane][k%4])*b.scale[lane], float32(math.Exp2(float64(scores[g][k][lane]))/totals[lane])
			if abs(got-want) > 0.53*b.scale[lane] {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	// The products fall a hair to either side of a tie.
	for _, c := range [][3]float32{{1 + 0x1p-23, 1 - 0x1p-23, 1<<24 + 2}, {-1 - 0x1p-23, 1 - 0x1p-23, 1<<24 + 2}, {1, 1, 1<<24 + 2}} {
		exact := new(big.Float).SetPrec(200).Mul(big.NewFloat(float64(c[0])), big.NewFloat(float64(c[1])))
		if want, _ := exact.Add(exact, big.NewFloat(float64(c[2]))).Float32(); fma(c[0], c[1], c[2]) != want {
			t.Errorf("fma%v = %v, want %v", c, fma(c[0], c[1], c[2]), want)
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	const groups = 6
	for _, k := range append(accelerated(), twins) {
		b.Run(k.name, func(b *testing.B) {
			left, right, c := make([]Block, groups), make([]Block, Most*groups), make([]Lanes, Most*(Width+1))
			bias := new([Width]float32)
			for b.Loop() {
				k.product(c, Width+1, left, right, groups, Most, bias)
			}
			b.ReportMetric(float64(b.N)*groups*Depth*Width*Width*Most/b.Elapsed().Seconds()/1e9, "G/s")
		})
	}
}
