// Command motion measures the readers of motion capture, the few-shot methods on walking styles,
// and generated walks, on the clips under $HDET_DATA/mocap.
//
//	go run ./benchmarks/motion [-tune] (pair | parse | styles | generate | skeletons | retargeted | discover)...
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/oneshot"
)

var (
	tune    = flag.Bool("tune", false, "use only the first 60% of each trial")
	methods = flag.String("methods", "", "the methods of styles, joined by commas (default all)")
	out     = flag.String("out", "", "a folder for the generated clips and their pictures, and for the models, which are reused")
	seed    = flag.Uint64("seed", 0, "the seed of all random choices")
)

func main() {
	benchmarks := map[string]func(context.Context) error{"pair": pair, "parse": parse, "styles": styles, "generate": generate, "skeletons": skeletons, "retargeted": retargeted, "discover": discover}
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("name some of: pair parse styles generate skeletons retargeted discover")
	}
	for _, name := range flag.Args() {
		if benchmarks[name] == nil {
			log.Fatalf("there is no benchmark %q", name)
		}
		if err := benchmarks[name](context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}

func data(name string) string { return filepath.Join(os.Getenv("HDET_DATA"), "mocap", name) }

func options() oneshot.Options { return oneshot.Options{Seed: *seed, Jobs: 1} }
