package detector_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
)

func Example() {
	model, err := detector.Load("../testdata/detector-v1.hdet")
	if err != nil {
		log.Fatal(err)
	}
	picture, err := imaging.Load("../testdata/toy-scene.png")
	if err != nil {
		log.Fatal(err)
	}
	found, err := model.NewScanner(detector.Options{}).Detect(context.Background(), picture)
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range found {
		x, _ := d.Box.Centre()
		fmt.Printf("%s, %.0f tenths of the way across\n", d.Class, 10*x/float64(picture.Width))
	}
	// Unordered output:
	// disc-down, 2 tenths of the way across
	// disc-across, 6 tenths of the way across
	// wedge, 9 tenths of the way across
}
