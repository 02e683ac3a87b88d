package train_test

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
)

func warnsOf(result *train.Result, text string) bool {
	return slices.ContainsFunc(result.Warnings, func(w string) bool { return strings.Contains(w, text) })
}

func TestFewPhotosAreCrossValidated(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[2:5]
	var fractions []float64
	result := mustTrain(t, d, train.Options{Classes: []string{"wedge"}, CrossValidate: true, Progress: func(p train.Progress) { fractions = append(fractions, p.Fraction) }})
	if !result.CrossValidated || result.HeldOutImages != 3 || result.HeldOut.Interval.Low > 0.5 || !warnsOf(result, "too few photos to tell") || !slices.IsSorted(fractions) {
		t.Errorf("%+v in %d photos, warnings %q", result.HeldOut, result.HeldOutImages, result.Warnings)
	}
}

func TestCopiesOfOnePhotoTestNothing(t *testing.T) {
	d := toySet(t)
	original := d.Items[2]
	d.Items = nil
	for i := range 4 {
		item := original
		item.Name, item.Path = strconv.Itoa(i), filepath.Join(t.TempDir(), "copy.jpg")
		picture := toy.Must(original.Load())
		toy.Check(imaging.Resize(imaging.Resize(picture, picture.Width+i, picture.Height+i), picture.Width, picture.Height).Save(item.Path))
		d.Items = append(d.Items, item)
	}
	if result := mustTrain(t, d, train.Options{Classes: []string{"wedge"}, CrossValidate: true}); result.HeldOut != nil || !warnsOf(result, "untested") {
		t.Errorf("%+v, warnings %q", result.HeldOut, result.Warnings)
	}
}
