package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/compound"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/features/describe"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/oneshot"
)

var charactersModel = flag.String("characters", "", "keep the model of characters in this file, and use it if it is there")

var coarseLabels = flag.String("coarse", "", "a table of CIFAR-100's classes, if the set lacks their coarse labels: id, name, coarse id, coarse name")

var (
	perClass      = flag.Int("per-class", 100, "the training pictures of each class in deep-network and coarse-network")
	testsPerClass = flag.Int("tests-per-class", 100, "the test pictures of each class in deep-network")
)

// photos are the settings of the preset cifar100.
var photos = oneshot.Options{
	Descriptor: "patches+hog+gist+colour", PerClass: 200,
	Deep: compound.Options{Epochs: 15, Sweeps: 60},
}

func init() {
	shots := []int{1, 3, 5, 10}
	benchmarks["deep-omniglot"] = func(ctx context.Context) error {
		return protocol(ctx, "omniglot", []string{"hdp-dbm", "flat-hdp-dbm", "dbm", "nearest:raw", "nearest:pixels", "nearest:gist"}, shots, oneshot.Options{})
	}
	benchmarks["deep-cifar100"] = func(ctx context.Context) error {
		return protocol(ctx, "cifar100", []string{"hdp-dbm", "flat-hdp-dbm", "dbm", "nearest", "nearest:pixels", "nearest:gist"}, shots, photos)
	}
	benchmarks["characters"], benchmarks["deep-network"] = characters, deepNetwork
	benchmarks["coarse"] = func(ctx context.Context) error { return coarse(ctx, photos) }
	benchmarks["coarse-network"] = func(ctx context.Context) error {
		return coarse(ctx, oneshot.Options{Descriptor: embedding.Name, PerClass: *perClass})
	}
}

// deepNetwork sets the HDP-DBM beside its own input, the network's descriptors, on CIFAR-100.
func deepNetwork(ctx context.Context) error {
	train, test, err := splits(ctx, "cifar100")
	if err != nil {
		return err
	}
	seen := map[string]int{}
	test = keep(test, func(_ int, class string) bool {
		seen[class]++
		return seen[class] <= *testsPerClass
	})
	methods, options := []string{"hdp-dbm", "flat-hdp-dbm", "nearest", "normal-gamma"}, oneshot.Options{Descriptor: embedding.Name, PerClass: *perClass}
	result, err := oneshot.Evaluate(ctx, train, test, methods, eval.FewShotOptions{Shots: []int{1, 5}}, options)
	if err == nil {
		fmt.Print(result)
	}
	return err
}

// coarse compares the groups that the HDP-DBM finds in CIFAR-100 with its coarse labels.
func coarse(ctx context.Context, options oneshot.Options) error {
	train, err := dataset.OpenExamples(ctx, "cifar100", dataset.Options{Split: "train"})
	if err != nil {
		return err
	}
	if *coarseLabels != "" {
		text, err := textfile.Read(*coarseLabels)
		if err != nil {
			return err
		}
		train.Groups = make([]string, len(train.Classes))
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) == 4 && slices.Contains(train.Classes, fields[1]) {
				train.Groups[slices.Index(train.Classes, fields[1])] = fields[3]
			}
		}
	}
	if len(train.Groups) == 0 || slices.Contains(train.Groups, "") {
		return fmt.Errorf("%s: a class has no coarse label; give them with -coarse", train.Path)
	}
	m, err := oneshot.Train(ctx, train, "hdp-dbm", options)
	if err == nil {
		compareGroups(m, train)
		fmt.Println(m.Groups())
	}
	return err
}

// compareGroups prints how a model's groups agree with a set's own.
func compareGroups(m *oneshot.Model, set *dataset.Examples) {
	var found []int
	var given []string
	for g, classes := range m.Groups() {
		for _, class := range classes {
			found, given = append(found, g), append(given, set.Groups[slices.Index(set.Classes, class)])
		}
	}
	var pairs, joined, akin, both float64
	for i := range found {
		for j := range i {
			if pairs++; found[i] == found[j] {
				joined++
			}
			if given[i] != given[j] {
				continue
			}
			if akin++; found[i] == found[j] {
				both++
			}
		}
	}
	fmt.Printf("%d groups, adjusted Rand index %.3f; %.1f%% of the pairs within them share the set's group, and %.1f%% of all pairs\n",
		len(m.Groups()), eval.AdjustedRand(found, given), 100*both/joined, 100*akin/pairs)
}

// characters trains the HDP-DBM on Omniglot's background, and measures its runs, its groups and
// the characters that it generates.
func characters(ctx context.Context) error {
	train, test, err := splits(ctx, "omniglot")
	if err != nil {
		return err
	}
	m, err := oneshot.Load(*charactersModel)
	if err != nil {
		if m, err = oneshot.Train(ctx, train, "hdp-dbm", oneshot.Options{}); err == nil && *charactersModel != "" {
			err = m.Save(*charactersModel)
		}
	}
	if err != nil {
		return err
	}
	if compareGroups(m, train); !*tune {
		result, err := m.Runs(ctx, filepath.Join(train.Path, "all_runs"), oneshot.Options{})
		if err != nil {
			return err
		}
		fmt.Printf("official runs: %d errors in %d trials\n", result.Errors, result.Trials)
	}
	return judgeGenerated(ctx, m, test)
}

// judgeGenerated draws characters from three examples of each of 20 classes, five times over.
// The judge takes the nearest of the other real drawings, by the descriptor of strokes.
func judgeGenerated(ctx context.Context, m *oneshot.Model, set *dataset.Examples) error {
	const ways, shots, each, rounds = 20, 3, 10, 5
	ink, err := items.NewEncoder(ctx, set.Items, items.Options{Descriptor: "ink"})
	if err != nil {
		return err
	}
	byClass := slices.DeleteFunc(set.ByClass(), func(members []int) bool { return len(members) <= shots })
	var right, madeGap, realGap float64
	for classes := range slices.Chunk(rand.New(rand.NewPCG(1, 1)).Perm(len(byClass))[:ways*rounds], ways) {
		var made, others [][]float32
		var owners []int
		for c, class := range classes {
			var list []dataset.Example
			for _, i := range byClass[class] {
				list = append(list, set.Items[i])
			}
			more, err := m.More(ctx, list[:shots], each, oneshot.Options{Seed: uint64(class)})
			if err != nil {
				return err
			}
			rest, err := ink.Encode(ctx, list[shots:], items.Options{})
			if err != nil {
				return err
			}
			made, others, owners = append(made, more.Items...), append(others, rest.List()...), append(owners, slices.Repeat([]int{c}, rest.Rows)...)
			madeGap, realGap = madeGap+meanGap(more.Items, more.Examples), realGap+meanGap(rest.List(), more.Examples)
		}
		nearest, err := nearestByStrokes(ctx, m, made, others)
		if err != nil {
			return err
		}
		for i, other := range nearest {
			if owners[other] == i/each {
				right++
			}
		}
	}
	fmt.Printf("generated: %.1f%% taken for their class, at %.2f of real drawings' distance from the examples\n", 100*right/(ways*each*rounds), madeGap/realGap)
	return nil
}

func meanGap(rows, examples [][]float32) (mean float64) {
	for _, squares := range linear.SquaredDistances(linear.FromList(rows, len(rows[0])), linear.FromList(examples, len(rows[0]))).List() {
		mean += math.Sqrt(float64(slices.Min(squares))) / float64(len(rows))
	}
	return mean
}

func nearestByStrokes(ctx context.Context, m *oneshot.Model, made, others [][]float32) (nearest []int, _ error) {
	var pictures []*imaging.Image
	for _, v := range slices.Concat(made, others) {
		pictures = append(pictures, m.Draw(v))
	}
	d, err := describe.Learn(ctx, pictures[len(made):], describe.Options{Blocks: "strokes"})
	if err != nil {
		return nil, err
	}
	describer, vectors := d.NewDescriber(), make([][]float32, len(pictures))
	for i, p := range pictures {
		vectors[i] = describer.Describe(nil, p)
	}
	for _, squares := range linear.SquaredDistances(linear.FromList(vectors[:len(made)], d.Len()), linear.FromList(vectors[len(made):], d.Len())).List() {
		nearest = append(nearest, slices.Index(squares, slices.Min(squares)))
	}
	return nearest, nil
}
