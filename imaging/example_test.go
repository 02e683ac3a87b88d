package imaging_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/imaging"
)

func ExampleBox_IoU() {
	a := imaging.Box{X: 0, Y: 0, W: 30, H: 10}
	b := imaging.Box{X: 10, Y: 0, W: 30, H: 10}
	fmt.Println(a.Intersect(b), a.IoU(b))
	// Output: {10 0 20 10} 0.5
}

func ExampleImage_Draw() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	marked, err := imaging.New(160, 120, 1).Draw([]imaging.Mark{
		{Box: imaging.Box{X: 40, Y: 50, W: 60, H: 30}, Text: "cat 0.93", Colour: imaging.Colour(0)},
	})
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "marked.png")
	if err := marked.Save(path); err != nil {
		log.Fatal(err)
	}
	m, err := imaging.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Width, m.Height, m.Channels)
	// Output: 160 120 3
}
