package hierprior

// Tree gives each class's group. Groups are numbered from 0 in the order of
// their first class, so equal trees are equal slices.
type Tree []int

// NewTree returns the tree in which classes with equal labels share a group.
func NewTree(labels []int) Tree {
	number := map[int]int{}
	t := make(Tree, len(labels))
	for c, label := range labels {
		g, ok := number[label]
		if !ok {
			g = len(number)
			number[label] = g
		}
		t[c] = g
	}
	return t
}

// Singletons returns the tree in which each of n classes is alone.
func Singletons(n int) Tree {
	t := make(Tree, n)
	for c := range t {
		t[c] = c
	}
	return t
}

// Groups lists the classes of each group, in rising order.
func (t Tree) Groups() [][]int {
	var groups [][]int
	for c, g := range t {
		for len(groups) <= g {
			groups = append(groups, nil)
		}
		groups[g] = append(groups[g], c)
	}
	return groups
}
