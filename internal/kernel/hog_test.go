package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func fillLanes(r *rand.Rand, lanes []Lanes, most float32) {
	for i := range lanes {
		for x := range lanes[i] {
			lanes[i][x] = most * r.Float32()
		}
	}
}

func checkLanes(t *testing.T, what string, got, want []Lanes, tolerance float64) {
	t.Helper()
	for i := range want {
		checkClose(t, what, got[i][:], want[i][:], tolerance)
	}
}

func TestEveryGradientGetsItsNearestBin(t *testing.T) {
	const n, stride = 32, 40
	var g Gradients
	pix := make([]uint8, 3*stride)
	for dy := -255; dy <= 255; dy++ {
		for dx := -255; dx <= 255; dx++ {
			i := (dx + dy) & (n - 1)
			pix[stride+i-1], pix[stride+i+1] = uint8(max(0, -dx)), uint8(max(0, dx))
			pix[i], pix[2*stride+i] = uint8(max(0, -dy)), uint8(max(0, dy))
			g.Compute(0, n, pix, stride, 0, 1)
			want := (int(math.Round(math.Atan2(float64(dy), float64(dx))*9/math.Pi)) + 18) % 18
			if dx == 0 {
				want = binDown
				if dy < 0 {
					want = binUp
				}
			}
			if got := int(g.bin[i]) / binBytes; got != want {
				t.Fatalf("(%d, %d) is in bin %d, want %d", dx, dy, got, want)
			}
		}
	}
}

func TestGradientsAgainstTheirTwin(t *testing.T) {
	r := seeded()
	for n := range 70 {
		for planes := 1; planes <= 3; planes++ {
			stride := n + 2
			pix := bytes(t, r, planes*3*stride-1)
			for i := range pix {
				pix[i] >>= n % 8 // small values make ties between planes
			}
			var got, want Gradients
			got.Compute(3, n, pix, stride, 3*stride, planes)
			gradientsGo(want.Magnitude[3:3+n], want.bin[3:3+n], pix, stride, 3*stride, planes)
			if got != want {
				t.Fatalf("%d pixels of %d planes differ", n, planes)
			}
		}
	}
}

func TestVotesAgainstTheirTwins(t *testing.T) {
	r := seeded()
	for _, cell := range []int{4, 8} {
		for patches := 1; patches <= StripPatches; patches += 3 {
			var (
				g                 Gradients
				got, want         Votes
				gotRow, wantRow   Histograms
				weights           = make([][4]float32, cell)
				lanes, pixelCount = roundUp(patches, 8), patches * cell
			)
			for range 3 {
				for i := range weights {
					weights[i] = [4]float32{r.Float32(), r.Float32(), r.Float32(), r.Float32()}
				}
				for i := range pixelCount {
					g.Magnitude[i], g.bin[i] = r.Float32(), uint16(r.IntN(voteBins)*binBytes)
				}
				got.Add(&g, weights, patches)
				got.Collect(&gotRow, patches)
				voteGo(&want, &g, weights, lanes)
				collectGo(&want, &wantRow, lanes)
				checkLanes(t, "bins", gotRow.bins[:], wantRow.bins[:], 1e-5)
				checkClose(t, "energy", gotRow.energy[:], wantRow.energy[:], 1e-4)
			}
		}
	}
}

func TestCellKernelsAgainstTheirTwins(t *testing.T) {
	r := seeded()
	for n := 1; n <= StripCells; n += 3 {
		lanes := roundUp(n, 8)
		var h [3]Histograms
		var m [3]Means
		for i := range h {
			fillLanes(r, h[i].bins[:], 1)
			h[i].energy = h[i].bins[binUp]
			h[i].energy[r.IntN(n)] = 100
			fillLanes(r, m[i][:], 255)
		}
		var got, want [HOGChannels + 1 + ColourChannels]Lanes
		Normalise((*[HOGChannels]Lanes)(got[:]), &h[0], &h[1], &h[2], n)
		normaliseGo((*[HOGChannels]Lanes)(want[:]), &h[0], &h[1], &h[2], lanes)
		Colours((*[ColourChannels]Lanes)(got[HOGChannels+1:]), &m[0], &m[1], &m[2], n)
		coloursGo((*[ColourChannels]Lanes)(want[HOGChannels+1:]), &m[0], &m[1], &m[2], lanes)
		checkLanes(t, "channels", got[:], want[:], 1e-6)

		for _, channels := range []int{32, 40} {
			packed, twin := bytes(t, r, lanes*channels), make([]uint8, lanes*channels)
			PackCells(packed, got[:channels], n)
			packCellsGo(twin, got[:channels], lanes)
			if !slices.Equal(packed, twin) {
				t.Fatalf("%d cells of %d channels are packed differently", n, channels)
			}
		}
	}
}

func TestCellMeansAgainstTheirTwin(t *testing.T) {
	r := seeded()
	for n := range 30 {
		for _, cell := range []int{4, 8} {
			stride := n*cell + 3
			pix, got, want := bytes(t, r, cell*stride-3), floats(t, r, n), make([]float32, n)
			CellMeans(got, pix, stride, cell)
			cellMeansGo(want, pix, stride, cell)
			checkClose(t, "CellMeans", got, want, 0)
		}
	}
}
