package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/benchmarks/internal/clock"
	"github.com/hierdet/hdet/hierprior/topics"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/npyfile"
)

func init() { benchmarks["topics"] = heldOutTopics }

// heldOutTopics trains on nine tenths of the AP corpus, and completes the other documents.
func heldOutTopics(ctx context.Context) error {
	const count = 50
	all, err := topics.Read(ctx, filepath.Join(os.Getenv("HDET_DATA"), "text", "ap"))
	if err != nil {
		return err
	}
	held, words, rng := len(all.Documents)/10, len(all.Vocabulary), rand.New(rand.NewPCG(1, 1))
	train := &topics.Corpus{Vocabulary: all.Vocabulary}
	tables := map[string]kernel.Matrix{
		"train": kernel.NewMatrix(len(all.Documents)-held, words), "seen": kernel.NewMatrix(held, words),
		"hidden": kernel.NewMatrix(held, words),
	}
	for i, d := range rng.Perm(len(all.Documents)) {
		if i >= held {
			train.Documents, train.Names = append(train.Documents, all.Documents[d]), append(train.Names, all.Names[d])
		}
		for _, w := range all.Documents[d] {
			if i >= held {
				tables["train"].Row(i - held)[w]++
			} else {
				tables[[]string{"seen", "hidden"}[rng.IntN(2)]].Row(i)[w]++
			}
		}
	}
	fmt.Println("Times are processor time.")
	var took [2]float64
	for i, name := range []string{"topics", "inferred"} {
		start := clock.Processor()
		m, err := topics.Train(ctx, train, topics.Options{Topics: []int{count, 0}[i], Sweeps: *sweeps})
		if err != nil {
			return err
		}
		took[i], tables[name] = (clock.Processor() - start).Seconds(), kernel.NewMatrix(m.Len(), words)
		for k := range m.Len() {
			copy(tables[name].Row(k), m.Chances(k))
		}
	}
	for name, table := range tables {
		if err := npyfile.Write(filepath.Join(*out, name+".npy"), table); err != nil {
			return err
		}
	}
	f, err := peer(ctx, "lda", *out)
	if err == nil {
		fmt.Printf("hdet, %d topics: perplexity %.0f in %.1f s; %d inferred topics: %.0f in %.1f s\n", count, f[0], took[0], tables["inferred"].Rows, f[1], took[1])
		fmt.Printf("scikit-learn, %d topics: %.0f in %.1f s; its default of 10: %.0f in %.1f s\n", count, f[3], f[2], f[5], f[4])
	}
	return err
}
