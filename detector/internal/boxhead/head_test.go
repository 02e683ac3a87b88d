package boxhead

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/modelfile"
)

func TestStoredHeadIsTheOneThatRan(t *testing.T) {
	h, err := Train(t.Context(), New(toyChannels, 1), toyPhotos(2), Options{Steps: 2})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "head.hdet")
	if err := h.Save(path); err != nil {
		t.Fatal(err)
	}
	if got, err := Open(path); err != nil || !reflect.DeepEqual(got, h) {
		t.Fatalf("the head changed in its file: %v", err)
	}
	f, err := modelfile.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, whole := range f.Floats {
		f.Floats[name] = modelfile.Tensor[float32]{Shape: []int{3}, Data: make([]float32, 3)}
		if got, err := fromFile(path, f); err == nil || got != nil {
			t.Errorf("%s was read in another shape", name)
		}
		f.Floats[name] = whole
	}
}

func TestPretrainedOnAnyGrid(t *testing.T) {
	h, err := Pretrained()
	if err != nil || h.Channels() != 384 || h.fresh() {
		t.Fatalf("the built-in head: %v", err)
	}
	p, region := h.NewPredictor(), imaging.Box{X: 10, Y: 20, W: 300, H: 200}
	for _, g := range []backbone.Grid{{Rows: 1, Cols: 1}, {Rows: 1, Cols: 50}, {Rows: 3, Cols: 2}, {Rows: 9, Cols: 13}} {
		cells := &backbone.Cells{Grid: g, Channels: h.Channels()}
		for d := range cells.Depth {
			for i := range g.Rows * g.Cols * h.Channels() {
				cells.Depth[d] = append(cells.Depth[d], int8(i*i%41-20))
			}
		}
		found := p.Predict(cells, region, 10)
		if len(found) == 0 || len(found) > 10 || !slices.IsSortedFunc(found, func(a, b Proposal) int { return cmp.Compare(b.Objectness, a.Objectness) }) {
			t.Errorf("%v: %v", g, found)
		}
		for _, f := range found {
			if !(f.Box.Intersect(region).IoU(f.Box) > 0.999 && f.Quality > 0 && f.Quality <= 1 && f.Objectness > 0 && f.Objectness <= 1) {
				t.Errorf("%v: %+v", g, f)
			}
		}
	}
}

func TestPredictRepeatsWithoutAllocating(t *testing.T) {
	p, photo := New(toyChannels, 1).NewPredictor(), toyPhoto(1)
	first := slices.Clone(p.Predict(photo.Cells, photo.Region, 0))
	if n := testing.AllocsPerRun(3, func() { p.Predict(photo.Cells, photo.Region, 0) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
	p.Predict(toyPhoto(2).Cells, photo.Region, 5)
	if !slices.Equal(first, p.Predict(photo.Cells, photo.Region, 0)) {
		t.Error("the result depends on earlier calls")
	}
}

func TestAMemoGivesWhatThePredictorWould(t *testing.T) {
	head := New(toyChannels, 1)
	for room, kept := range map[int]int{0: 0, 1 << 20: 2} {
		memo, with, without := NewMemo(room), head.NewPredictor(), head.NewPredictor()
		for _, seed := range []int{1, 2, 1, 2} {
			photo := toyPhoto(seed)
			if !slices.Equal(memo.Predict(with, photo.Cells, photo.Region), without.Predict(photo.Cells, photo.Region, 0)) {
				t.Errorf("room %d: the proposals differ", room)
			}
			got, want := make([]float32, photo.Cells.Rows*photo.Cells.Cols), make([]float32, photo.Cells.Rows*photo.Cells.Cols)
			with.Membership(got, photo.Boxes[0])
			if without.Membership(want, photo.Boxes[0]); !slices.Equal(got, want) {
				t.Errorf("room %d: the memberships differ", room)
			}
		}
		if len(memo.entries) != kept {
			t.Errorf("room %d: %d photos are kept", room, len(memo.entries))
		}
	}
}
