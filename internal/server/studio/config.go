package studio

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// A config is what a project's labelling config says of its boxes.
type config struct {
	// image names the tag that shows the picture, and field the key of its address in a task's data.
	image, field string
	// labelsTag names the tag that holds the labels. rectangleTag is empty if that one draws the boxes too.
	labelsTag, rectangleTag string
	labels                  []label
}

// tag is an element of the config's XML.
type tag struct {
	XMLName  xml.Name
	Name     string `xml:"name,attr"`
	ToName   string `xml:"toName,attr"`
	Value    string `xml:"value,attr"`
	Alias    string `xml:"alias,attr"`
	Predicts string `xml:"predicted_values,attr"`
	Children []tag  `xml:",any"`
}

type label struct {
	// stored is how results name it: by its alias, if it has one.
	stored, shown string
	// predicted lists further classes that stand for it.
	predicted []string
}

// all returns the elements of a kind in and below t.
func (t tag) all(kind string) (found []tag) {
	if strings.EqualFold(t.XMLName.Local, kind) {
		found = append(found, t)
	}
	for _, child := range t.Children {
		found = append(found, child.all(kind)...)
	}
	return found
}

func parseConfig(text string) (*config, error) {
	var root tag
	if err := xml.Unmarshal([]byte(text), &root); err != nil {
		return nil, fmt.Errorf("the labelling config: %w", err)
	}
	for _, image := range root.all("Image") {
		first := func(kind string) (tag, bool) {
			on := slices.DeleteFunc(root.all(kind), func(t tag) bool { return t.ToName != image.Name })
			return append(on, tag{})[0], len(on) > 0
		}
		c := &config{image: image.Name, field: strings.TrimPrefix(image.Value, "$")}
		labels, found := first("RectangleLabels")
		if rectangle, drawn := first("Rectangle"); !found && drawn {
			labels, found = first("Labels")
			c.rectangleTag = rectangle.Name
		}
		if !found || c.field == "" {
			continue
		}
		c.labelsTag = labels.Name
		for _, l := range labels.all("Label") {
			c.labels = append(c.labels, label{cmp.Or(l.Alias, l.Value), l.Value, strings.Split(l.Predicts, ",")})
		}
		return c, nil
	}
	return nil, errors.New(`the labelling config has no <RectangleLabels> on an <Image value="$...">; choose the template "Object Detection with Bounding Boxes"`)
}

func sameName(a, b string) bool { return strings.EqualFold(textfile.Name(a), textfile.Name(b)) }

// labelOf returns how results name a model's class, or "" if the project has no label for it.
func (c *config) labelOf(class string) string {
	for _, fits := range []func(label) bool{
		func(l label) bool { return textfile.Name(l.shown) == class },
		func(l label) bool { return sameName(l.shown, class) || sameName(l.stored, class) },
		func(l label) bool {
			return slices.ContainsFunc(l.predicted, func(name string) bool { return sameName(name, class) })
		},
	} {
		if i := slices.IndexFunc(c.labels, fits); i >= 0 {
			return c.labels[i].stored
		}
	}
	return ""
}

// classes returns the class that each label teaches: the model's own of that name, or else a new one.
func (c *config) classes(known []string) map[string]string {
	classes := map[string]string{}
	for _, l := range c.labels {
		class := textfile.Name(l.shown)
		if i := slices.IndexFunc(known, func(k string) bool { return sameName(k, l.shown) && c.labelOf(k) == l.stored }); i >= 0 {
			class = known[i]
		}
		classes[textfile.Name(l.stored)] = class
	}
	return classes
}
