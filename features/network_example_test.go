package features_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

func ExampleOpenNetwork() {
	ctx := context.Background()
	net, err := features.OpenNetwork(ctx, "dinov2", features.NetworkOptions{Download: true, Cells: 576})
	if err != nil {
		log.Fatal(err)
	}
	photo, err := imaging.Load("cow.jpg")
	if err != nil {
		log.Fatal(err)
	}
	vector, err := net.Describe(ctx, photo)
	if err != nil {
		log.Fatal(err)
	}
	cells, err := net.Cells(ctx, photo)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(vector), "numbers for the photo, and", cells.Channels, "for each of", cells.Rows, "x", cells.Cols, "cells")
}
