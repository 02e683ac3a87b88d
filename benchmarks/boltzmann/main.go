// Command boltzmann measures the Boltzmann machines and the topic models on the sets under
// $HDET_DATA. Long runs keep checkpoints in -out, and go on from them.
//
//	go run ./benchmarks/boltzmann [-python PATH] [-out DIR] NAME...
//
// peers, tables and topics need a Python with NumPy on OpenBLAS, and scikit-learn.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

var (
	python = flag.String("python", "python3", "the Python of the peers")
	out    = flag.String("out", "runs/benchmarks", "the folder for models and checkpoints")
	tune   = flag.Bool("tune", false, "score tags on a fifth of the training split, in place of the test split")
	epochs = flag.Int("epochs", 0, "train tags for so many epochs, in place of the default")
	sweeps = flag.Int("sweeps", 0, "sample the topics for so many sweeps, in place of the default")

	benchmarks = map[string]func(context.Context) error{}

	//go:embed peers.py
	peersScript string
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 || slices.ContainsFunc(flag.Args(), func(name string) bool { return benchmarks[name] == nil }) {
		log.Fatalf("name some of: %s", strings.Join(slices.Sorted(maps.Keys(benchmarks)), " "))
	}
	if err := os.MkdirAll(*out, 0o755); err != nil {
		log.Fatal(err)
	}
	for _, name := range flag.Args() {
		fmt.Println("==", name)
		if err := benchmarks[name](context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}

// peer runs a job of peers.py on one thread, and returns the numbers that it prints.
func peer(ctx context.Context, args ...string) (numbers []float64, _ error) {
	cmd := exec.CommandContext(ctx, *python, append([]string{"-c", peersScript}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1"), os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", *python, err)
	}
	return numbers, json.Unmarshal(text, &numbers)
}
