package dataset_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/hierdet/hdet/dataset"
)

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := dataset.WriteDemo(ctx, dir, dataset.DemoOptions{}); err != nil {
		log.Fatal(err)
	}

	for _, split := range []string{"train", "test"} {
		d, err := dataset.Open(ctx, dir, dataset.Options{Split: split})
		if err != nil {
			log.Fatal(err)
		}
		picture, err := d.Items[0].Load()
		if err != nil {
			log.Fatal(err)
		}
		counts := d.Counts()
		fmt.Printf("%s, %s: %d pictures of %d x %d, %d classes with %d to %d boxes, %d problems\n", d.Format, d.Split,
			len(d.Items), picture.Width, picture.Height, len(d.Classes), slices.Min(counts), slices.Max(counts), len(d.Problems))
	}
	// Output:
	// labelme-xml, train: 120 pictures of 320 x 240, 20 classes with 1 to 48 boxes, 0 problems
	// labelme-xml, test: 100 pictures of 320 x 240, 20 classes with 14 to 14 boxes, 0 problems
}
