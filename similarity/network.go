package similarity

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/topk"
	"github.com/hierdet/hdet/internal/transductive"
)

var errNoBoxes = errors.New("the index was loaded without its boxes")

// updateOnNetwork is the rest of [Index.Update] for the network's descriptor.
func (x *Index) updateOnNetwork(ctx context.Context, set, background *dataset.Examples, old *Index, options *Options) (Changes, error) {
	builtIn, err := embedding.BuiltIn()
	if err != nil {
		return Changes{}, err
	}
	prior := builtIn.Photos
	if old.gallery == nil {
		x.encoder.Network.Regions, x.catalogue.Teacher = &builtIn.Regions, Prior
	} else if background == nil {
		prior = old.gallery.Prior
	}
	if background != nil {
		rows, err := items.NewNetworkEncoder().EncodeAll(ctx, background.Items, options.forItems())
		if err != nil {
			return Changes{}, err
		}
		labelled, labels, classes := items.Labelled(background.Items, rows.Starts)
		if !teaches(labels) {
			return Changes{}, errTooFewClasses(background)
		}
		if prior, err = prior.Teach(linear.Pick(rows.Matrix, labelled), labels); err != nil {
			return Changes{}, fmt.Errorf("%s: %w", background.Path, err)
		}
		x.classes, x.catalogue.Teacher = items.Names(background.Classes, classes), Background
	}
	changes, err := x.describe(ctx, set, old, options)
	if err != nil {
		return changes, err
	}
	if x.gallery = old.gallery; background != nil || changes != (Changes{Kept: x.Len()}) {
		items.Progress(options.Progress).Report("learning the metrics", 0, 1)
		x.gallery, err = transductive.NewGallery(ctx, prior, x.vectors, options.Jobs, options.random())
	}
	x.vectors, x.starts = kernel.Matrix{}, nil
	return changes, err
}

// described is what the network makes of some examples. Those with a box have a row of objects
// too, and counter-examples to a box, which have none, a record.
type described struct {
	photos, objects kernel.Matrix
	records         []embedding.Record
}

// describeExamples runs the network on each example, unless the index holds all that is needed of it.
func (x *Index) describeExamples(ctx context.Context, examples []Example, byBox bool, jobs int) (d described, _ error) {
	var photos, objects [][]float32
	var scanner *backbone.Scanner
	budget := embedding.QuickCells
	if byBox {
		budget = embedding.FullCells
	}
	for _, e := range examples {
		if i := x.indexOf(&e); i >= 0 && !e.hasBox() {
			if photos = append(photos, x.rowsOf(i).Data); byBox {
				d.records = append(d.records, x.regions.At(i))
			}
			continue
		}
		photo, box, err := x.openPhoto(&e)
		if err != nil {
			return d, err
		}
		if scanner == nil {
			net, err := x.encoder.Network.Open(ctx)
			if err != nil {
				return d, err
			}
			scanner = net.NewScanner(jobs)
		}
		cells, err := embedding.Cells(ctx, scanner, photo, budget)
		if err != nil {
			return d, err
		}
		if photos = append(photos, embedding.Vector(cells)); e.hasBox() {
			object, err := embedding.Object(ctx, scanner, photo, cells, box)
			if err != nil {
				return d, err
			}
			objects = append(objects, object)
		} else if byBox {
			d.records = append(d.records, embedding.NewRecord(cells, photo.Width, photo.Height, *x.encoder.Network.Regions))
		}
	}
	d.photos, d.objects = linear.FromList(photos, embedding.Len), x.encoder.Network.Regions.Apply(linear.FromList(objects, embedding.Len))
	return d, nil
}

// indexOf returns the item that an example is, unchanged, or -1.
func (x *Index) indexOf(e *Example) int {
	path, err := filepath.Abs(e.Item.Where())
	if e.Picture != nil || e.Item.Path == "" || err != nil {
		return -1
	}
	name, err := filepath.Rel(x.Root(), path)
	if err != nil {
		return -1
	}
	wanted := x.entryOf(&e.Item)
	wanted.Name = filepath.ToSlash(name)
	return slices.Index(x.entries, wanted)
}

// openPhoto also returns the part of the example's box that lies in the photo.
func (x *Index) openPhoto(e *Example) (photo *backbone.Photo, box imaging.Box, err error) {
	if e.Picture != nil {
		photo = backbone.PhotoOf(e.Picture)
	} else if err = x.encoder.RequirePicture(&e.Item); err == nil {
		photo, err = embedding.Open(&e.Item)
	}
	if err != nil || !e.hasBox() {
		return photo, box, err
	}
	b := e.Box
	if box = b.Intersect(imaging.Box{W: float64(photo.Width), H: float64(photo.Height)}); !(box.Area() > 0 && box.Area() >= b.Area()/2) {
		err = badQuery("the box %g,%g,%g,%g lies mostly outside %s, which is %dx%d; a box is x,y,width,height", b.X, b.Y, b.W, b.H, e.name(), photo.Width, photo.Height)
	}
	return photo, box, err
}

// searchOnNetwork is the rest of [Index.Search] for the network's descriptor.
func (x *Index) searchOnNetwork(ctx context.Context, query Query, options RetrieveOptions) (*Retrieval, error) {
	byBox := query.Examples[0].hasBox()
	if byBox && x.regions == nil {
		return nil, errNoBoxes
	}
	wanted, err := x.describeExamples(ctx, query.Examples, byBox, options.Jobs)
	if err != nil {
		return nil, err
	}
	unwanted, err := x.describeExamples(ctx, query.Not, byBox, options.Jobs)
	if err != nil {
		return nil, err
	}
	if byBox {
		return x.searchRegions(ctx, wanted, unwanted, options)
	}
	if options.Method == NormalGamma {
		scores, copies := x.gallery.Score(wanted.photos, unwanted.photos)
		return x.answer(rankWithCopies(scores, copies, options.Top)), nil
	}
	mean := linear.MeanRow(wanted.photos)
	linear.Normalise(mean)
	scores := x.gallery.Cosines(mean)
	for _, counter := range unwanted.photos.List() {
		own := x.gallery.Cosines(mean)
		for i, cosine := range x.gallery.Cosines(counter) {
			scores[i] -= max(cosine-own[i], 0)
		}
	}
	return x.answer(rankWithCopies(scores, nil, options.Top)), nil
}

// searchRegions ranks the photos by their best regions.
func (x *Index) searchRegions(ctx context.Context, wanted, unwanted described, options RetrieveOptions) (*Retrieval, error) {
	// settingWeight is that of a photo's likeness, as a whole, to those that hold the best matches.
	const settingWeight = 0.3
	query := &embedding.Query{Object: linear.MeanRow(wanted.objects), Counters: unwanted.objects.List()}
	linear.Normalise(query.Object)
	for _, r := range unwanted.records {
		query.Except(r)
	}
	class := query.Object
	scores, err := x.regions.Scores(ctx, query, class, options.Jobs)
	if err != nil {
		return nil, err
	}
	var copies []topk.Scored
	if options.Method == NormalGamma {
		var members []transductive.Member
		class, members = x.regions.Expand(query, scores)
		if scores, err = x.regions.Scores(ctx, query, class, options.Jobs); err != nil {
			return nil, err
		}
		kernel.Axpy(scores, settingWeight, x.gallery.Affinity(members))
		rivals := x.gallery.Duplicates(unwanted.photos)
		copies = slices.DeleteFunc(x.gallery.Duplicates(wanted.photos), func(c topk.Scored) bool {
			return slices.ContainsFunc(rivals, func(r topk.Scored) bool { return r.Item == c.Item && r.Score > c.Score })
		})
	}
	best := rankWithCopies(scores, copies, options.Top)
	found := x.answer(best)
	for k, s := range best {
		found.Matches[k].Box = new(query.Locate(x.regions.At(s.Item), class))
	}
	return found, nil
}
