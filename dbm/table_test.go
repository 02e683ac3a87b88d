package dbm

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
)

func tableOf(rows [][]float32) *dataset.Examples {
	var list []dataset.Example
	for _, row := range rows {
		list = append(list, dataset.VectorExample("row", row))
	}
	return dataset.NewExamples(map[string][]dataset.Example{"": list})
}

// skewed has a large skewed column, a small one that follows it, a flag and a constant.
func skewed() (rows [][]float32) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		z := rng.NormFloat64()
		rows = append(rows, []float32{float32(1e4 * math.Exp(0.6*z)), float32(1e-3 * (z + 0.3*rng.NormFloat64())), float32(rng.IntN(2)), 7})
	}
	return rows
}

func spread(rows [][]float32, j int) float64 {
	var column []float64
	for _, row := range rows {
		column = append(column, float64(row[j]))
	}
	return stat.StdDev(column, nil)
}

func TestATableKeepsItsSpreadsAndShowsItsOutlier(t *testing.T) {
	rows := skewed()
	fresh := toy.Must(Train(t.Context(), tableOf(rows), Options{Hidden: []int{16}, Epochs: 300}))
	stored := toy.Stored("dbm-v2-table.hdet", fresh.Save)
	for _, m := range []*Model{fresh, toy.Must(Load(stored))} {
		samples := toy.Must(m.Sample(t.Context(), SampleOptions{Count: 1000, Steps: 100})).Vectors
		for j := range 3 {
			if ratio := spread(samples, j) / spread(rows, j); !(ratio > 0.8 && ratio < 1.25) {
				t.Errorf("column %d has %.2f times its spread", j, ratio)
			}
		}
		if spread(samples, 3) != 0 {
			t.Error("the constant varies")
		}
		// Each of its numbers is usual, but not the two together.
		list := tableOf(append(slices.Clone(rows[:99]), []float32{3e4, -2e-3, 1, 7})).Items
		l, each, err := m.LogLikelihoods(t.Context(), list, LikelihoodOptions{Runs: 10, Steps: 200})
		if toy.Check(err); floats.MinIdx(each) != 99 || math.Abs(stat.Mean(each, nil)-l.Mean) > 1e-6 {
			t.Errorf("the outlier has %.1f, the least is %.1f, and the mean %.1f", each[99], floats.Min(each), l.Mean)
		}
	}
	toy.ExpectDamageNoticed(t, stored, func(path string) error { _, err := Load(path); return err })
}

func TestTheDensityOfOneColumnSumsToOne(t *testing.T) {
	var rows, grid [][]float32
	for _, row := range skewed() {
		rows = append(rows, row[:1])
	}
	const step = 50
	for x := float32(-2e4); x < 2e5; x += step {
		grid = append(grid, []float32{x})
	}
	m := toy.Must(Train(t.Context(), tableOf(rows), Options{Hidden: []int{4}, Epochs: 100, Units: "gaussian"}))
	_, each, err := m.LogLikelihoods(t.Context(), tableOf(grid).Items, LikelihoodOptions{Runs: 50, Steps: 200})
	if toy.Check(err); math.Abs(floats.LogSumExp(each)+math.Log(step)) > 0.05 {
		t.Errorf("it sums to %v", step*math.Exp(floats.LogSumExp(each)))
	}
}

func TestArraysKeepTheirSize(t *testing.T) {
	var list []dataset.Example
	for i := range 20 {
		m := imaging.New(8, 6, 1)
		m.Pix[i] = 255
		list = append(list, dataset.PictureExample("dot", m))
	}
	path := filepath.Join(t.TempDir(), "m.hdet")
	toy.Check(toy.Must(Train(t.Context(), dataset.NewExamples(map[string][]dataset.Example{"": list}), Options{Hidden: []int{3}, Epochs: 2})).Save(path))
	if m := toy.Must(Load(path)); m.Sizes()[0] != 48 || m.Filters()[0].Width != 8 || m.Filters()[0].Height != 6 {
		t.Errorf("the layers are %v", m.Sizes())
	}
}
