package dataset

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

// settle decides what the file's bare numbers mean, and returns what remains doubtful.
func (j *resultJoin) settle(opts ResultOptions) (doubts []string, err error) {
	if !slices.Contains([]string{"", "auto", "ids", "names"}, opts.ImageIDs) {
		return nil, fmt.Errorf("image ids cannot be %q; use ids or names", opts.ImageIDs)
	}
	if opts.Names != "" {
		if j.numbered, err = readNames(opts.Names); err != nil {
			return nil, err
		}
	} else if len(j.file.Classes)+len(j.file.ClassNames) == 0 {
		_, zeroIsKnown := j.classByID["0"]
		_, oneIsKnown := j.classByID["1"]
		if j.fromZero = !zeroIsKnown && oneIsKnown && slices.ContainsFunc(j.file.CategoryIDs.IDs, func(id formats.ID) bool { return id.Key() == "0" }); j.fromZero {
			doubts = append(doubts, ErrCountsFromZero.Error())
		}
	}
	if len(j.file.Images)+len(j.file.FileNames) > 0 || opts.ImageIDs == "ids" {
		return doubts, nil
	}
	// Ultralytics gives the name of a file as its id, and as a number if it is one.
	byNumber := j.set.itemsByNumber()
	namesFit, idsFit, differ := len(j.file.ImageIDs.IDs) > 0, true, false
	for _, id := range j.file.ImageIDs.IDs {
		named, isName := byNumber[id.Key()]
		numbered, isID := j.itemByID[id.Key()]
		namesFit, idsFit, differ = namesFit && isName && id[0] != '"', idsFit && isID, differ || named != numbered
	}
	if opts.ImageIDs == "names" || namesFit && !idsFit {
		j.itemByNumber = byNumber
	} else if namesFit && differ {
		doubts = append(doubts, "each image_id is taken for an id of the set, but is also the file name of another picture; settle it with --image-ids names or --image-ids ids")
	}
	return doubts, nil
}

// itemsByNumber returns the pictures whose file names are numbers that no other has.
func (d *Dataset) itemsByNumber() map[string]int {
	items, seen := map[string]int{}, map[string]bool{}
	for i := range d.Items {
		if n, err := strconv.ParseUint(stem(path.Base(d.Items[i].Name)), 10, 64); err == nil {
			key := strconv.FormatUint(n, 10)
			if items[key] = i; seen[key] {
				delete(items, key)
			}
			seen[key] = true
		}
	}
	return items
}
