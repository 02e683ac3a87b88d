// Command slim makes a trained model small enough to embed, while classes can still be added
// to it: it rounds the weights to 8 bits, and compresses the file.
//
//	go run ./detector/pretrained/slim MODEL OUT.gz
package main

import (
	"compress/gzip"
	"errors"
	"io"
	"log"
	"os"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/modelfile"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("name the model, and the file to write")
	}
	if err := slim(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func slim(from, to string) error {
	model, err := detector.Load(from)
	if err != nil {
		return err
	}
	d := model.Content(inside.Pass{}).Clone()
	d.Round()
	file, err := d.File()
	if err != nil {
		return err
	}
	data, err := modelfile.Encode(file)
	if err != nil {
		return err
	}
	return atomicfile.Write(to, func(w io.Writer) error {
		packed, err := gzip.NewWriterLevel(w, gzip.BestCompression)
		if err == nil {
			_, err = packed.Write(data)
		}
		return errors.Join(err, packed.Close())
	})
}
