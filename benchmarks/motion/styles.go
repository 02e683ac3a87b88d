package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/oneshot"
)

// styles holds each walking style out in turn.
func styles(ctx context.Context) error {
	train, err := dataset.OpenExamples(ctx, data("walks"), dataset.Options{})
	if err != nil {
		return err
	}
	var test *dataset.Examples // by default the last 35% of each trial
	if *tune {
		train, test = part(train, 0, 36), part(train, 39, 60)
	}
	names := oneshot.Methods()
	if *methods != "" {
		names = strings.Split(*methods, ",")
	}
	result, err := oneshot.Evaluate(ctx, train, test, names, eval.FewShotOptions{Shots: []int{1, 3, 5, 10}, Draws: 50, Seed: *seed}, options())
	if err == nil {
		fmt.Print(result)
	}
	return err
}

// part returns a set with each clip cut from one percentage to another.
func part(set *dataset.Examples, from, to int) *dataset.Examples {
	cut := *set
	cut.Items = nil
	for _, item := range set.Items {
		cut.Items = append(cut.Items, items.Part(item, from, to))
	}
	return &cut
}
