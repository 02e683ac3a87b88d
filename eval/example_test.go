package eval_test

import (
	"fmt"
	"log"
	"os"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
)

func ExampleScore() {
	cat, lynx := imaging.Box{X: 10, Y: 10, W: 40, H: 30}, imaging.Box{X: 80, Y: 20, W: 50, H: 40}
	test := &dataset.Dataset{
		Classes: []string{"cat", "lynx"},
		Items:   []dataset.Item{{Objects: []dataset.Object{{Class: 0, Box: cat}, {Class: 1, Box: lynx}}}},
	}
	found := [][]eval.Detection{{
		{Class: "cat", Score: 0.9, Box: cat},
		{Class: "lynx", Score: 0.7, Box: cat},
		{Class: "lynx", Score: 0.6, Box: lynx},
	}}
	result, err := eval.Score(test, found, eval.Options{})
	if err != nil {
		log.Fatal(err)
	}
	// The training counts are joined by name, so their order does not matter.
	if err := result.WriteTable(os.Stdout, []string{"lynx", "cat"}, []int{10, 11}); err != nil {
		log.Fatal(err)
	}
	// Output:
	//   AP voc12  recall   boxes  trained on  class
	//      1.000   1.000       1          11  cat
	//      0.500   1.000       1          10  lynx
	//
	// mean AP (voc12, IoU 0.5): 0.750 over 2 classes in 1 image
	// rare AP (voc12, IoU 0.5): 0.500 over 1 class with 10 or fewer training boxes
}

func ExampleAUROC() {
	area, err := eval.AUROC([]float64{0.9, 0.6, 0.6, 0.1}, []bool{true, true, false, false})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(area)
	// Output: 0.875
}
