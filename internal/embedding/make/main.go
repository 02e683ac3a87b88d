// Make learns the built-in prior, from the sets under $HDET_DATA:
//
//	go run ./internal/embedding/make -out internal/embedding/prior.hdet
//
// Photos' vectors learn from every other class of CIFAR-100's training split, starting with the
// first. Regions learn from the boxes of cocotail's training split, without the 20 classes that
// PASCAL VOC has too. The other CIFAR classes, and those 20, are left for benchmarks.
package main

import (
	"context"
	"flag"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/transductive"
)

const (
	photosPerClass, boxesPerClass = 40, 80
	// leastSide is that of a box, in pixels.
	leastSide = 20
	// cocoCells is the detector's budget for that set.
	cocoCells = 1023
	// The centre of regions is that of every centreStride-th photo's, background and all.
	centreStride = 8
)

var vocClasses = []string{
	"aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow", "dining table",
	"dog", "horse", "motorbike", "person", "potted plant", "sheep", "sofa", "train", "tvmonitor",
}

func main() {
	out := flag.String("out", "prior.hdet", "the `file` to write")
	flag.Parse()
	if err := run(context.Background(), *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out string) error {
	net, err := backbone.Open(ctx, embedding.Name, backbone.Options{Download: true, Notify: func(line string) { log.Print(line) }})
	if err != nil {
		return err
	}
	var prior embedding.Prior
	scanner := net.NewScanner(0)
	if prior.Photos, err = learnPhotos(ctx, scanner); err != nil {
		return err
	}
	if prior.Regions, err = learnRegions(ctx, scanner); err != nil {
		return err
	}
	return prior.Save(out)
}

func learnPhotos(ctx context.Context, scanner *backbone.Scanner) (none transductive.Space, _ error) {
	set, err := dataset.OpenExamples(ctx, "cifar100", dataset.Options{Split: "train"})
	if err != nil {
		return none, err
	}
	var vectors [][]float32
	var labels []int
	for c, members := range set.ByClass() {
		if c%2 == 1 {
			continue
		}
		for _, i := range members[:photosPerClass] {
			photo, err := embedding.Open(&set.Items[i])
			if err != nil {
				return none, err
			}
			cells, err := embedding.Cells(ctx, scanner, photo, embedding.FullCells)
			if err != nil {
				return none, err
			}
			vectors, labels = append(vectors, embedding.Vector(cells)), append(labels, c)
		}
	}
	return learn(vectors, vectors, labels)
}

func learnRegions(ctx context.Context, scanner *backbone.Scanner) (none transductive.Space, _ error) {
	set, err := dataset.Open(ctx, "cocotail", dataset.Options{Split: "train"})
	if err != nil {
		return none, err
	}
	var regions, objects [][]float32
	var labels []int
	counts := map[int]int{}
	for i, item := range set.Items {
		wanted := slices.DeleteFunc(slices.Clone(item.Objects), func(o dataset.Object) bool {
			return min(o.Box.W, o.Box.H) < leastSide || counts[o.Class] >= boxesPerClass || slices.Contains(vocClasses, set.Classes[o.Class])
		})
		if len(wanted) == 0 && i%centreStride > 0 {
			continue
		}
		photo, err := backbone.ReadPhoto(item.Path)
		if err != nil {
			return none, err
		}
		cells, err := embedding.Cells(ctx, scanner, photo, cocoCells)
		if err != nil {
			return none, err
		}
		for _, o := range wanted {
			counts[o.Class]++
			objects = append(objects, embedding.Pool(cells, imaging.Box{W: float64(photo.Width), H: float64(photo.Height)}, o.Box))
			labels = append(labels, o.Class)
		}
		if i%centreStride == 0 {
			for _, region := range embedding.Regions(cells, (embedding.RegionCount+1)/2) {
				linear.Normalise(region.Mean)
				regions = append(regions, region.Mean)
			}
		}
	}
	return learn(regions, objects, labels)
}

// learn centres a space on some vectors, and whitens it by others. It then turns the space at
// random, which gives all dimensions one variance, so that they can be rounded alike.
func learn(usual, labelled [][]float32, labels []int) (transductive.Space, error) {
	log.Printf("%d vectors of %d classes", len(labels), len(items.Renumber(labels)))
	rng := rand.New(rand.NewPCG(1, 1))
	space, err := transductive.Centred(linear.FromList(usual, embedding.Len), rng)
	if err != nil {
		return space, err
	}
	if space, err = space.Teach(linear.FromList(labelled, embedding.Len), labels); err != nil {
		return space, err
	}
	noise := kernel.NewMatrix(embedding.Len, embedding.Len)
	for i := range noise.Data {
		noise.Data[i] = float32(rng.NormFloat64())
	}
	_, turn, err := linear.Eigen(linear.SecondMoments(noise))
	if err != nil {
		return space, err
	}
	return space.Then(turn), nil
}
