package features_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

func TestANetworksGridFollowsThePictureOrTheBudget(t *testing.T) {
	dir := toynet.Folder(t, 0)
	for _, c := range []struct{ width, height, cells, cols, rows int }{{70, 28, 0, 5, 2}, {70, 28, 40, 10, 4}, {99, 99, 0, 16, 16}} {
		net := toy.Must(features.OpenNetwork(t.Context(), dir, features.NetworkOptions{Cells: c.cells}))
		m := toy.Must(net.Cells(t.Context(), imaging.New(c.width, c.height, 3)))
		if m.Cols != c.cols || m.Rows != c.rows || m.Channels != toynet.Channels || len(m.Data) != c.cols*c.rows*toynet.Channels {
			t.Errorf("%+v: got %d x %d x %d", c, m.Cols, m.Rows, m.Channels)
		}
	}
}

func TestGoroutinesShareANetwork(t *testing.T) {
	net := toy.Must(features.OpenNetwork(t.Context(), toynet.Folder(t, 0), features.NetworkOptions{Cells: 24, NoCache: true}))
	pictures := []*imaging.Image{edge().Image(), imaging.New(50, 90, 3)}
	var got [6][]float32
	var all sync.WaitGroup
	for i := range got {
		all.Go(func() { got[i] = toy.Must(net.Describe(t.Context(), pictures[i%2])) })
	}
	all.Wait()
	for i, vector := range got {
		if !slices.Equal(vector, got[i%2]) || slices.Equal(vector, got[1-i%2]) {
			t.Errorf("vector %d is not its picture's", i)
		}
	}
}
