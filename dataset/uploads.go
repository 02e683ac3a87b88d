package dataset

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// uploadPrefix is what Label Studio puts before the name of a file that it takes in.
var uploadPrefix = regexp.MustCompile(`^[0-9a-f]{8}(-|__)`)

// addFormerNames lets each picture be found under the name that it had before a tool
// put a prefix in front of it, or spelt it as in a URL.
func (b *builder) addFormerNames() {
	// Eight digits alone may be a date.
	uploads := b.uploads || slices.ContainsFunc(b.records, func(r record) bool {
		return strings.ContainsAny(uploadPrefix.FindString(path.Base(r.search[0].ref)), "abcdef")
	})
	for i := range b.records {
		r := &b.records[i]
		first := r.search[0]
		if plain, err := url.PathUnescape(first.ref); err == nil && plain != first.ref {
			first.ref, r.renamed = plain, true
			r.search = append(r.search, first)
		}
		if base := path.Base(first.ref); uploads && uploadPrefix.MatchString(base) {
			r.search, r.renamed = append(r.search, lookup{uploadPrefix.ReplaceAllString(base, ""), first.dirs}), true
		}
	}
}
