package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/internal/items"
)

func init() { benchmarks["tables"] = tableSpreads }

func spreads(rows [][]float32) (all []float64) {
	column := make([]float64, len(rows))
	for j := range rows[0] {
		for i, row := range rows {
			column[i] = float64(row[j])
		}
		all = append(all, stat.StdDev(column, nil))
	}
	return all
}

// tableSpreads trains the default machine on scikit-learn's tables, and compares each column's
// standard deviation in its samples with that in the table.
func tableSpreads(ctx context.Context) error {
	if _, err := peer(ctx, "tables", *out); err != nil {
		return err
	}
	for _, name := range []string{"wine", "breast_cancer", "diabetes"} {
		set, err := dataset.OpenExamples(ctx, filepath.Join(*out, name+".npy"), dataset.Options{})
		if err != nil {
			return err
		}
		m, err := dbm.Train(ctx, set, dbm.Options{Work: dbm.Work{Jobs: 1}})
		if err != nil {
			return err
		}
		samples, err := m.Sample(ctx, dbm.SampleOptions{Work: dbm.Work{Jobs: 1}, Count: 2000, Steps: 500})
		if err != nil {
			return err
		}
		table, err := (&items.Encoder{Len: len(samples.Vectors[0])}).Encode(ctx, set.Items, items.Options{})
		if err != nil {
			return err
		}
		ratios := spreads(samples.Vectors)
		for j, spread := range spreads(table.List()) {
			ratios[j] /= spread
		}
		fmt.Printf("%-14s %d rows of %d: %.2f to %.2f times each column's spread\n", name, table.Rows, table.Cols, slices.Min(ratios), slices.Max(ratios))
	}
	return nil
}
