package similarity

import (
	"context"
	"errors"
	"fmt"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/transductive"
)

// Discovery is some items in the categories that were found among them.
type Discovery struct {
	Items []Assignment `json:"items"`
	// Structure is false if the categories say nothing: there is one, or one for each item, or
	// they are no clearer than those of shuffled vectors.
	Structure bool `json:"structure"`
	// Descriptor is as [Index.Descriptor].
	Descriptor string `json:"descriptor"`
}

// Discover sorts the items that can be read into categories, with no known classes and no count.
func Discover(ctx context.Context, list []dataset.Example, options Options) (*Discovery, error) {
	encoder, err := items.NewEncoder(ctx, list, options.forItems())
	if err != nil {
		return nil, err
	}
	rows, err := encoder.EncodeAll(ctx, list, options.forItems())
	if err != nil {
		return nil, err
	}
	found, points := readable(list, rows)
	if len(found) == 0 {
		return nil, errors.New("no item can be read")
	}
	d := &Discovery{Items: found, Descriptor: encoder.Name()}
	if encoder.Network == nil {
		return d, d.sortCentred(ctx, meanOfEach(points), &options)
	}
	prior, err := embedding.BuiltIn()
	if err != nil {
		return nil, err
	}
	return d, d.sort(ctx, prior.Photos, rows.Matrix, &options)
}

// Discover is the function [Discover] for the index's items, none of which is read again.
// What the index has learned from labels shapes the categories.
func (x *Index) Discover(ctx context.Context, options Options) (*Discovery, error) {
	d := &Discovery{Descriptor: x.Descriptor()}
	for _, path := range x.Paths() {
		d.Items = append(d.Items, Assignment{Path: path})
	}
	if x.gallery != nil {
		return d, d.sort(ctx, x.gallery.Prior, x.gallery.Vectors.Matrix(), &options)
	}
	rows := items.Rows{Matrix: x.projected, Starts: x.starts}
	if x.Source() == Clusters {
		rows.Matrix = x.vectors
	}
	points := make([]kernel.Matrix, x.Len())
	for i := range points {
		points[i] = rows.Of(i)
	}
	return d, d.sortCentred(ctx, meanOfEach(points), &options)
}

// meanOfEach gives a clip, which has many rows, one.
func meanOfEach(points []kernel.Matrix) kernel.Matrix {
	means := kernel.NewMatrix(len(points), points[0].Cols)
	for i, rows := range points {
		copy(means.Row(i), linear.MeanRow(rows))
	}
	return means
}

// sortCentred is sort for vectors that have no prior.
func (d *Discovery) sortCentred(ctx context.Context, x kernel.Matrix, options *Options) error {
	prior, err := transductive.Centred(x, options.random())
	if err != nil {
		return err
	}
	return d.sort(ctx, prior, x, options)
}

func (d *Discovery) sort(ctx context.Context, prior transductive.Space, x kernel.Matrix, options *Options) error {
	items.Progress(options.Progress).Report("sorting the items", 0, 1)
	labels, structure, err := transductive.Discover(ctx, prior, x, options.Jobs, options.random())
	for i, label := range labels {
		d.Items[i].Category, d.Items[i].Novel = fmt.Sprint("new ", label+1), true
	}
	d.Structure = structure
	return err
}
