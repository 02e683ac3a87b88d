package similarity

import (
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/normalgamma"
	"github.com/hierdet/hdet/internal/tensors"
	"github.com/hierdet/hdet/internal/transductive"
)

// An index on the network is of the second version, and any other still of the first.
const fileKind, plainVersion, networkVersion = "index", 1, 2

const regionsTensor = "regions"

// Save writes the index to a file, which is never left half written.
func (x *Index) Save(path string) error {
	c := x.catalogue
	w := tensors.NewWriter(fileKind, plainVersion, wireSettings{Root: c.Given, Absolute: c.Absolute, Teacher: string(c.Teacher)})
	w.Classes, w.Groups = x.classes, x.Groups()
	x.encoder.Store(w)
	w.Binary("entries", entryList(x.entries))
	if x.gallery != nil {
		if x.regions == nil {
			return errNoBoxes
		}
		w.Version, w.InParts = networkVersion, true
		x.gallery.Store(w)
		w.ByteArray(regionsTensor, x.regions, x.Len(), embedding.RecordLen)
		return w.Save(path)
	}
	x.model.Store(w)
	if x.centre != nil {
		w.Vector("principal.centre", x.centre)
		w.Matrix("principal.axes", x.axes)
	}
	w.Ints("starts", x.starts)
	w.Matrix("vectors", x.vectors)
	w.Matrix("projected", x.projected)
	var scores, chances []float32
	var classes []int
	for _, f := range x.familiarities {
		scores, chances, classes = append(scores, f.Score), append(chances, f.LogChance), append(classes, f.Class)
	}
	w.Vector("known.scores", scores)
	w.Vector("known.log_chances", chances)
	w.Ints("known.classes", classes)
	return w.Save(path)
}

// Load reads an index that [Index.Save] wrote.
func Load(path string) (*Index, error) { return load(path, true) }

// LoadWithoutBoxes is [Load] for an index that will not be searched by a box, updated or saved.
// It leaves five sixths of an index on the network unread.
func LoadWithoutBoxes(path string) (*Index, error) { return load(path, false) }

func load(path string, boxes bool) (*Index, error) {
	file, err := modelfile.ReadParts(path, func(name string) bool { return boxes || name != regionsTensor })
	if err != nil {
		return nil, err
	}
	var settings wireSettings
	r, err := tensors.NewReader(path, file, fileKind, networkVersion, &settings)
	if err != nil {
		return nil, err
	}
	x := &Index{catalogue: catalogue{Given: settings.Root, Absolute: settings.Absolute, Teacher: Teacher(settings.Teacher)}}
	x.classes, x.encoder = r.Classes, items.Restore(r)
	r.Binary("entries", (*entryList)(&x.entries))
	if x.encoder.Network != nil {
		x.restoreGallery(r, boxes)
	} else {
		x.restoreMetrics(r)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return x, nil
}

func (x *Index) restoreGallery(r *tensors.Reader, boxes bool) {
	r.Require(x.Len() > 0 && x.encoder.Network.Regions != nil && (x.Source() == Background || x.Source() == Prior), "the catalogue")
	if x.gallery = transductive.RestoreGallery(r, x.Len(), embedding.Len); boxes {
		x.regions = r.ByteArray(regionsTensor, x.Len(), embedding.RecordLen)
	}
}

func (x *Index) restoreMetrics(r *tensors.Reader) {
	width := x.encoder.Len
	if r.Has("principal.axes") {
		x.centre, x.axes = r.Vector("principal.centre", width), r.Matrix("principal.axes", tensors.Any, width)
		width = x.axes.Rows
	}
	x.model, x.vectors = normalgamma.Restore(r, width, len(x.classes)), r.Matrix("vectors", tensors.Any, width)
	rows := x.vectors.Rows
	x.starts, x.projected = r.Ints("starts", x.Len()+1, rows+1), r.Matrix("projected", rows, x.model.Axes.Rows)
	scores, chances, classes := r.Vector("known.scores", rows), r.Vector("known.log_chances", rows), r.Ints("known.classes", rows, len(x.classes))
	if r.Require(x.Len() > 0 && (x.catalogue.Teacher == Background || x.catalogue.Teacher == Folders || x.catalogue.Teacher == Clusters), "the catalogue") {
		r.Require(x.starts[0] == 0 && x.starts[x.Len()] == rows, "the rows")
		for i := range x.entries {
			r.Require(x.starts[i] < x.starts[i+1], "the rows")
		}
	}
	if r.Err() != nil {
		return
	}
	x.familiarities = make([]normalgamma.Familiarity, rows)
	for i := range x.familiarities {
		x.familiarities[i] = normalgamma.Familiarity{Score: scores[i], Class: classes[i], LogChance: chances[i]}
	}
}
