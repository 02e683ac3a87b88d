package vit_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
	"github.com/hierdet/hdet/internal/vit"
)

func load(t *testing.T, dir string, exact bool) (*vit.Model, error) {
	c, err := vit.ReadConfig(filepath.Join(dir, "config.json"))
	if err != nil {
		return nil, err
	}
	return vit.Load(t.Context(), c, filepath.Join(dir, "model.safetensors"), exact, 2)
}

func noise(rows, cols, channels int) *imaging.Image {
	m, r := imaging.New(cols*vit.Patch, rows*vit.Patch, channels), rand.NewPCG(1, 2)
	for i := range m.Pix {
		m.Pix[i] = uint8(r.Uint64())
	}
	return m
}

func room(m *imaging.Image) vit.Output {
	n := m.Width * m.Height / (vit.Patch * vit.Patch) * toynet.Channels
	return vit.Output{
		Taps:  []vit.Tap{{Block: 1, Cells: make([]int8, n)}, {Block: toynet.Blocks, Cells: make([]int8, n)}},
		Token: make([]float32, toynet.Channels), Cells: make([]float32, n),
	}
}

func run(t *testing.T, p *vit.Pass, m *imaging.Image) vit.Output {
	out := room(m)
	toy.Check(p.Run(t.Context(), m, out))
	return out
}

// leastCosine is over the cells.
func leastCosine[T int8 | float32](a, b []T) float64 {
	least := 1.0
	for at := 0; at < len(a); at += toynet.Channels {
		var ab, aa, bb float64
		for i := at; i < at+toynet.Channels; i++ {
			x, y := float64(a[i]), float64(b[i])
			ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
		}
		least = min(least, ab/math.Sqrt(aa*bb))
	}
	return least
}

// The grids put the class token on either side of the end of a strip, a group and a tile.
var grids = [][2]int{{9, 15}, {1, 1}, {3, 5}, {4, 4}, {7, 9}, {8, 8}, {1, 61}}

func TestTheQuantisedPassIsNearTheExactOne(t *testing.T) {
	for _, registers := range []int{0, 4} {
		dir := toynet.Folder(t, registers)
		quantised, exact := toy.Must(load(t, dir, false)).NewPass(1), toy.Must(load(t, dir, true)).NewPass(1)
		for _, g := range grids {
			m := noise(g[0], g[1], 3)
			got, want := run(t, quantised, m), run(t, exact, m)
			cosines := []float64{
				leastCosine(got.Cells, want.Cells), leastCosine(got.Token, want.Token),
				leastCosine(got.Taps[0].Cells, want.Taps[0].Cells), leastCosine(got.Taps[1].Cells, want.Taps[1].Cells),
			}
			if !(slices.Min(cosines) > 0.998) {
				t.Errorf("%d registers, grid %v: cosines %v", registers, g, cosines)
			}
		}
	}
}

func TestNeitherThreadsNorEarlierPicturesChangeABit(t *testing.T) {
	dir := toynet.Folder(t, 4)
	for _, exact := range []bool{false, true} {
		model := toy.Must(load(t, dir, exact))
		used := []*vit.Pass{model.NewPass(1), model.NewPass(5)}
		for _, g := range append(grids, grids[0]) {
			m := noise(g[0], g[1], 3)
			want := run(t, model.NewPass(1), m)
			for i, p := range used {
				if !reflect.DeepEqual(run(t, p, m), want) {
					t.Errorf("exact %v, grid %v: pass %d differs", exact, g, i)
				}
			}
		}
	}
}

// This runs on every instruction set. If a change is meant to move the checksum, it must raise Revision too.
func TestTheQuantisedPassGivesTheSameBitsEverywhere(t *testing.T) {
	h := sha256.New()
	for _, registers := range []int{0, 4} {
		out := run(t, toy.Must(load(t, toynet.Folder(t, registers), false)).NewPass(2), noise(3, 23, 3))
		toy.Check(errors.Join(binary.Write(h, binary.LittleEndian, out.Cells), binary.Write(h, binary.LittleEndian, out.Taps[0].Cells)))
	}
	if got, want := fmt.Sprintf("%d %.8x", vit.Revision, h.Sum(nil)), "1 1e9adff3d3e54029"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGreyIsThreeEqualColours(t *testing.T) {
	p, grey := toy.Must(load(t, toynet.Folder(t, 0), false)).NewPass(1), noise(2, 3, 1)
	colour := &imaging.Image{Width: grey.Width, Height: grey.Height, Channels: 3, Pix: bytes.Repeat(grey.Pix, 3)}
	if !reflect.DeepEqual(run(t, p, grey), run(t, p, colour)) {
		t.Error("the cells differ")
	}
}

func TestAGrownPassAllocatesNothing(t *testing.T) {
	dir, m := toynet.Folder(t, 0), noise(9, 15, 3)
	for _, exact := range []bool{false, true} {
		p, out, ctx := toy.Must(load(t, dir, exact)).NewPass(2), room(m), t.Context()
		if n := testing.AllocsPerRun(10, func() { toy.Check(p.Run(ctx, m, out)) }); n > 0 {
			t.Errorf("exact %v: %v allocations", exact, n)
		}
	}
}

func TestAPassCanBeCancelled(t *testing.T) {
	p := toy.Must(load(t, toynet.Folder(t, 0), false)).NewPass(1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.Run(ctx, noise(2, 2, 3), vit.Output{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadFilesGetOneLineWithTheirNameAndFault(t *testing.T) {
	const config, weights = "config.json", "model.safetensors"
	replace := func(old, with string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.Replace(b, []byte(old), []byte(with), 1) }
	}
	for _, c := range []struct {
		file string
		edit func([]byte) []byte
		want string
	}{
		{config, replace(`"dinov2"`, `"bert"`), `config.json: the model_type is "bert"`},
		{config, replace("{", "<"), "config.json: not a network's configuration"},
		{config, replace("{", `{"use_swiglu_ffn": true,`), "SwiGLU"},
		{config, replace("{", `{"patch_size": 16,`), "on patches of 16"},
		{config, replace(`layers": 4`, `layers": 4000000000`), "outside the limits"},
		{config, replace(`layers": 4`, `layers": 5`), `model.safetensors: it has no tensor "encoder.layer.4.`},
		{config, replace(`layers": 4`, `layers": 3`), `model.safetensors: it has more than the 3 blocks`},
		{config, replace(`ratio": 2`, `ratio": 4`), "has shape [256 128], where config.json calls for [512 128]"},
		{weights, replace(`"F32"`, `"I32"`), `of type "I32"`},
		{weights, replace(`"F32"`, `"F16"`), "cannot be 512 bytes"},
		{weights, func(b []byte) []byte { return b[:len(b)/2] }, "model.safetensors: it is cut short"},
		{weights, func([]byte) []byte { return []byte("PK\x03\x04 a pickle of PyTorch's") }, "model.safetensors: it is not a safetensors file"},
	} {
		dir := toynet.Folder(t, 0)
		path := filepath.Join(dir, c.file)
		toy.Check(os.WriteFile(path, c.edit(toy.Must(os.ReadFile(path))), 0o666))
		if _, err := load(t, dir, false); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// Rounding to bytes could turn a NaN into any code.
func TestWeightsThatAreNotFiniteAreNoticed(t *testing.T) {
	dir := toynet.Folder(t, 0)
	path := filepath.Join(dir, "model.safetensors")
	sound := toy.Must(os.ReadFile(path))
	for at := len(sound) - 4; at > len(sound)*3/4; at -= 50_000 {
		damaged := slices.Clone(sound)
		copy(damaged[at:], "\xff\xff\xff\xff")
		toy.Check(os.WriteFile(path, damaged, 0o666))
		for _, exact := range []bool{false, true} {
			m, err := load(t, dir, exact)
			if picture := noise(2, 2, 3); err == nil {
				err = m.NewPass(1).Run(t.Context(), picture, room(picture))
			}
			if !errors.Is(err, vit.ErrNotFinite) {
				t.Errorf("exact %v, byte %d: got %v", exact, at, err)
			}
		}
	}
}
