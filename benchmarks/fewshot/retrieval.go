package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/similarity"
)

func init() { benchmarks["retrieval"] = retrieval }

// retrieval indexes msrc's test photos by the default descriptor, never with their own labels, and queries
// them with training photos.
func retrieval(ctx context.Context) (err error) {
	train, test, err := splits(ctx, "msrc")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gallery")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	loose := filepath.Join(dir, "loose")
	for _, item := range test.Items {
		class := test.Classes[item.Class]
		name := class + "=" + filepath.Base(item.Path)
		if err := link(item.Path, filepath.Join(loose, name)); err != nil {
			return err
		}
	}
	queries := keep(train, func(i int, _ string) bool { return i%3 == 0 })
	var tally apTally
	for _, way := range []struct {
		name       string
		background *dataset.Examples
	}{
		{"no labels", nil},
		{"a background with the query's theme", keep(train, func(i int, _ string) bool { return i%3 != 0 })},
	} {
		index, err := similarity.Build(ctx, loose, way.background, similarity.Options{})
		if err == nil {
			err = tally.add(ctx, index, queries)
		}
		if err != nil {
			return err
		}
		tally.print(way.name)
	}
	var index similarity.Index
	for next, step := &index, 0; step < *folds; step++ {
		held := func(class string) bool { return slices.Index(train.Classes, class)%*folds == step }
		next, _, err = next.Update(ctx, loose, keep(train, func(_ int, class string) bool { return !held(class) }), similarity.Options{})
		if err == nil {
			err = tally.add(ctx, next, keep(queries, func(_ int, class string) bool { return held(class) }))
		}
		if err != nil {
			return err
		}
	}
	tally.print("a background without it")
	return nil
}

func link(from, to string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.Symlink(from, to))
}

// apTally sums the AP of queries, by Normal-Gamma and by nearest neighbours.
type apTally struct {
	sums    [2]float64
	queries float64
}

func (t *apTally) add(ctx context.Context, index *similarity.Index, queries *dataset.Examples) error {
	for i, query := range queries.Items {
		t.queries++
		for m, method := range []similarity.Method{similarity.NormalGamma, similarity.Nearest} {
			found, err := index.Retrieve(ctx, queries.Items[i:i+1], similarity.RetrieveOptions{Top: index.Len(), Method: method})
			if err != nil {
				return err
			}
			var right []bool
			for _, match := range found.Matches {
				right = append(right, strings.HasPrefix(filepath.Base(match.Path), queries.Classes[query.Class]+"="))
			}
			t.sums[m] += averagePrecision(right)
		}
	}
	return nil
}

func (t *apTally) print(name string) {
	fmt.Printf("%-36s mean AP %.3f, nearest %.3f\n", name, t.sums[0]/t.queries, t.sums[1]/t.queries)
	*t = apTally{}
}
