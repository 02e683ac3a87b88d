package studio

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/detectjson"
)

type prediction struct {
	Version string `json:"model_version"`
	// Score is the mean of the regions', by which Label Studio can order its tasks.
	Score  float64  `json:"score"`
	Result []region `json:"result"`
}

type region struct {
	ID     string    `json:"id"`
	Type   string    `json:"type"`
	From   string    `json:"from_name"`
	To     string    `json:"to_name"`
	Width  int       `json:"original_width"`
	Height int       `json:"original_height"`
	Turn   int       `json:"image_rotation"`
	Score  float64   `json:"score"`
	Value  rectangle `json:"value"`
}

// A rectangle is in percent of the upright picture, which is what a browser shows.
type rectangle struct {
	X               float64  `json:"x"`
	Y               float64  `json:"y"`
	W               float64  `json:"width"`
	H               float64  `json:"height"`
	Rotation        float64  `json:"rotation"`
	RectangleLabels []string `json:"rectanglelabels,omitempty"`
	Labels          []string `json:"labels,omitempty"`
}

func (b *Backend) predictTask(ctx context.Context, t *task, c *config, model *detector.Model, version string) (json.RawMessage, error) {
	address, err := t.picture(c)
	if err != nil {
		return nil, err
	}
	content, err := b.client.get(ctx, address)
	if err != nil {
		return nil, err
	}
	found, err := b.service.Detect(ctx, model, content, b.service.Threshold)
	if err != nil {
		return nil, err
	}
	return json.Marshal(c.prediction(found, version))
}

// prediction leaves out the classes that the project has no label for.
func (c *config) prediction(found detectjson.Picture, version string) prediction {
	p := prediction{Version: version, Result: []region{}}
	across, down := 100/float64(found.Width), 100/float64(found.Height)
	for i, d := range found.Detections {
		names := []string{c.labelOf(d.Class)}
		if names[0] == "" {
			continue
		}
		r := region{
			ID: fmt.Sprintf("%s-%d", version, i), To: c.image, Width: found.Width, Height: found.Height, Score: d.Score,
			Value: rectangle{X: d.Box[0] * across, Y: d.Box[1] * down, W: d.Box[2] * across, H: d.Box[3] * down},
		}
		if c.rectangleTag == "" {
			r.Type, r.From, r.Value.RectangleLabels = "rectanglelabels", c.labelsTag, names
		} else { // the shape and its label are two results with one id
			r.Type, r.From = "rectangle", c.rectangleTag
			p.Result = append(p.Result, r)
			r.Type, r.From, r.Value.Labels = "labels", c.labelsTag, names
		}
		p.Result = append(p.Result, r)
	}
	for _, r := range p.Result {
		p.Score += r.Score / float64(len(p.Result))
	}
	return p
}
