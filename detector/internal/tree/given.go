package tree

import (
	"fmt"
	"slices"

	"github.com/hierdet/hdet/hierprior"
)

// Given reads a user's groups for the learned classes. The groups may name classes that are
// not learned, but not classes that the data set lacks.
func Given(groups [][]string, learned []string, setName string, setClasses []string) (hierprior.Tree, error) {
	labels := []int(hierprior.Singletons(len(learned)))
	named := map[string]bool{}
	for g, names := range groups {
		for _, name := range names {
			if !slices.Contains(setClasses, name) {
				return nil, fmt.Errorf("the tree names the class %q, which %s does not have", name, setName)
			}
			if named[name] {
				return nil, fmt.Errorf("the tree names the class %q twice", name)
			}
			named[name] = true
			if c := slices.Index(learned, name); c >= 0 {
				labels[c] = len(learned) + g
			}
		}
	}
	return hierprior.NewTree(labels), nil
}
