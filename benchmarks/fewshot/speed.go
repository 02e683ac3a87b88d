package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/similarity"
)

func init() {
	benchmarks["speed"] = func(ctx context.Context) (err error) {
		dir, err := os.MkdirTemp("", "speed")
		if err != nil {
			return err
		}
		return errors.Join(indexingSpeed(ctx, filepath.Join(dir, "photos")), querySpeed(ctx, filepath.Join(dir, "vectors.npy")), os.RemoveAll(dir))
	}
}

// indexingSpeed times the whole of indexing, on four copies of msrc at 640x480.
func indexingSpeed(ctx context.Context, dir string) error {
	const copies = 4
	set, err := dataset.OpenAll(ctx, "msrc")
	if err != nil {
		return err
	}
	err = parallel.For(ctx, 0, len(set.Items), func(_, i int) error {
		m, err := set.Items[i].Load()
		folder := filepath.Join(dir, set.Classes[set.Items[i].Class])
		if err = errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
			return err
		}
		path := filepath.Join(folder, fmt.Sprint(i, ".jpg"))
		err = imaging.Resize(m, 640, 480).Save(path)
		for k := 1; k < copies; k++ {
			err = errors.Join(err, os.Link(path, fmt.Sprint(path, k, ".jpg")))
		}
		return err
	})
	if err != nil {
		return err
	}
	start := time.Now()
	index, err := similarity.Build(ctx, dir, nil, similarity.Options{Jobs: 2})
	if err == nil {
		fmt.Printf("indexing: %.0f photos a second, over %d\n", float64(index.Len())/time.Since(start).Seconds(), index.Len())
	}
	return err
}

// querySpeed sets a query against one vectorised pass over as many numbers.
func querySpeed(ctx context.Context, path string) error {
	const n, dims = 100_000, 128
	rng, values := rand.New(rand.NewPCG(1, 1)), make([]float32, n*dims)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", n, dims))
	data, err := binary.Append([]byte("\x93NUMPY\x01\x00\x76\x00"+header), binary.LittleEndian, values)
	if err = errors.Join(err, os.WriteFile(path, data, 0o644)); err != nil {
		return err
	}
	index, err := similarity.Build(ctx, path, nil, similarity.Options{})
	if err != nil {
		return err
	}
	query, _, err := dataset.FindExamples(ctx, path+"#0")
	if err != nil {
		return err
	}
	read, search := time.Hour, time.Hour
	for range 30 {
		start := time.Now()
		kernel.Dot(values, values)
		read, start = min(read, time.Since(start)), time.Now()
		if _, err := index.Retrieve(ctx, query, similarity.RetrieveOptions{}); err != nil {
			return err
		}
		search = min(search, time.Since(start))
	}
	fmt.Printf("a query over %d items: %v; one read: %v; ratio %.2f\n", n, search, read, search.Seconds()/read.Seconds())
	return nil
}
