// Package borrowing says what a detector's class owes to the others.
package borrowing

import (
	"fmt"
	"strings"
)

// Class tells what the prior adds to a class's own boxes, as the number of boxes that would add as much.
type Class struct {
	Name      string  `json:"class"`
	FromAll   float64 `json:"from_all"`
	FromGroup float64 `json:"from_group"`
	// Share is that of the two in all that is known of the class.
	Share float64 `json:"share"`
	// Lenders has the siblings, the one that lends most first.
	Lenders []Lender `json:"lenders"`
}

// Lender is a sibling, and its part of FromGroup.
type Lender struct {
	Name string  `json:"class"`
	Part float64 `json:"part"`
}

// String returns a phrase, or "" if the class borrows under a hundredth.
func (c Class) String() string {
	const named, leastBoxes = 3, 0.05
	if c.Share < 0.01 {
		return ""
	}
	var sources, names []string
	for _, l := range c.Lenders[:min(len(c.Lenders), named)] {
		names = append(names, l.Name)
	}
	if len(c.Lenders) > named {
		names = append(names, fmt.Sprintf("%d more", len(c.Lenders)-named))
	}
	if c.FromAll >= leastBoxes || c.FromGroup < leastBoxes {
		sources = append(sources, fmt.Sprintf("%.1f from all classes", c.FromAll))
	}
	if c.FromGroup >= leastBoxes {
		sources = append(sources, fmt.Sprintf("%.1f from %s", c.FromGroup, strings.Join(names, ", ")))
	}
	return fmt.Sprintf("borrows %.0f%%, in boxes' worth %s", 100*c.Share, strings.Join(sources, " and "))
}
