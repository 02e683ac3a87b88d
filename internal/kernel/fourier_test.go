package kernel

import (
	"math"
	"testing"
)

func randomBlocks(n int) []Block {
	r, blocks := seeded(), make([]Block, n)
	for i := range blocks {
		for cell := range BlockSide * BlockSide {
			for c := range BlockChannels {
				blocks[i][cell/BlockSide][cell%BlockSide][c] = float32(r.NormFloat64())
			}
		}
	}
	return blocks
}

func TestFourierEqualsDirectCorrelation(t *testing.T) {
	const cols, rows, tiles, outCols = 31, 23, 6, 6*TileStep + 2
	r, f := seeded(), new(Fourier)
	cells, blocks := bytes(t, r, cols*rows*BlockChannels), randomBlocks(GroupFilters-1)
	var from, to []Place
	for i := range tiles {
		from, to = append(from, Place{3*i + i*cols, cols}), append(to, Place{i*TileStep + 1, outCols})
	}
	pairs := make([]TilePair, tiles/2)
	for i := range pairs {
		f.Forward(&pairs[i], cells, from[2*i], cells, from[2*i+1])
	}
	out := [2][]float32{floats(t, r, outCols*TileStep*Octet), floats(t, r, outCols*TileStep*Octet)}
	f.Correlate(&out, to, pairs, f.NewGroup(blocks))

	deviation := math.Sqrt(BlockSide*BlockSide*BlockChannels) * 256 / math.Sqrt(12)
	for i := range tiles * TileStep * TileStep {
		tile, x, y := i%tiles, i/tiles%TileStep, i/tiles/TileStep
		for b := range GroupFilters {
			var want float32
			for cell := 0; b < len(blocks) && cell < BlockSide*BlockSide; cell++ {
				u, v := cell%BlockSide, cell/BlockSide
				want += DotBytes(blocks[b][v][u][:], cells[(from[tile].At+(y+v)*cols+x+u)*BlockChannels:][:BlockChannels])
			}
			if got := out[b/Octet][(to[tile].At+y*outCols+x)*Octet+b%Octet]; !(math.Abs(float64(got-want)) < 1e-3*deviation) {
				t.Fatalf("tile %d, window (%d, %d), filter %d: got %g, want %g", tile, x, y, b, got, want)
			}
		}
	}
}

func TestFourierOfZeros(t *testing.T) {
	f, pairs := new(Fourier), make([]TilePair, 1)
	cells, in := make([]uint8, TileSide*TileSide*BlockChannels), Place{0, TileSide}
	f.Forward(&pairs[0], cells, in, cells, in)
	const n = TileStep * TileStep * Octet
	out := [2][]float32{floats(t, seeded(), n), floats(t, seeded(), n)}
	f.Correlate(&out, []Place{{0, TileStep}, {0, TileStep}}, pairs, f.NewGroup(randomBlocks(2)))
	checkClose(t, "scores", out[0], make([]float32, n), 0)
}

func TestBandsMatchTheirTwins(t *testing.T) {
	f, pairs := new(Fourier), make([]TilePair, 2)
	g, cells := f.NewGroup(randomBlocks(GroupFilters)), bytes(t, seeded(), 2*TileSide*TileSide*BlockChannels)
	f.Forward(&pairs[0], cells, Place{0, 2 * TileSide}, cells, Place{TileSide, 2 * TileSide})
	packBandsGo(&pairs[1], &f.spectrum)
	for b := range bands {
		for i := range 4 * BlockChannels * 2 {
			got, want := pairs[0].bands[b].rows[i%4][i/8][i/4%2], pairs[1].bands[b].rows[i%4][i/8][i/4%2]
			if got-want > 1 || want-got > 1 {
				t.Fatalf("band %d: got %d, want %d", b, got, want)
			}
		}
	}
	want := new(products)
	multiplyBands(&f.planes, pairs, g)
	if multiplyBandsGo(want, pairs, g); f.planes != *want {
		t.Error("the products differ")
	}
}

func BenchmarkFourier(b *testing.B) {
	f, pairs, places := new(Fourier), make([]TilePair, 40), make([]Place, 80)
	g, cells := f.NewGroup(randomBlocks(GroupFilters)), bytes(b, seeded(), TileSide*TileSide*BlockChannels)
	for i := range places {
		places[i] = Place{i * TileStep * TileStep, TileStep}
		f.Forward(&pairs[i/2], cells, Place{0, TileSide}, cells, Place{0, TileSide})
	}
	n := len(places) * TileStep * TileStep * Octet
	out := [2][]float32{make([]float32, n), make([]float32, n)}
	for b.Loop() {
		f.Correlate(&out, places, pairs, g)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*2*n), "ns/score")
}
