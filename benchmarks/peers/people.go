package peers

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hierdet/hdet/imaging"
)

// Method is one of OpenCV's people detectors.
type Method string

// The methods. Both of HOGDescriptor use a stride of 8 pixels and a scale of 1.05.
const (
	// DPM is the cascade of the dpm module.
	DPM Method = "dpm"
	// HOG is HOGDescriptor with its default people detector.
	HOG Method = "hog"
	// WeakHOG pads the picture, and returns every window that scores above -1.
	WeakHOG Method = "hog-weak"
)

// Person is a detection.
type Person struct {
	Score float64
	Box   imaging.Box
}

// People is a running OpenCV process that works on one thread.
type People struct{ *session }

// NewPeople compiles and starts the driver, given the XML file for [DPM]. Close stops and removes it.
func NewPeople(ctx context.Context, model string) (*People, error) {
	s, err := open(ctx, "opencv_people", openCV, model)
	if err != nil {
		return nil, err
	}
	return &People{s}, nil
}

// Detect returns the people in a picture, and how long it took to find them.
func (p *People) Detect(method Method, m *imaging.Image) ([]Person, time.Duration, error) {
	seconds, err := p.ask(fmt.Sprint(method, " ", m.Width, m.Height), slices.Repeat(m.Pix, 3/m.Channels))
	if err != nil {
		return nil, 0, err
	}
	var count int
	_, err = fmt.Fscan(p.output, &count)
	found := make([]Person, count)
	for i := 0; i < count && err == nil; i++ {
		f := &found[i]
		_, err = fmt.Fscan(p.output, &f.Score, &f.Box.X, &f.Box.Y, &f.Box.W, &f.Box.H)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("reading OpenCV's detections: %w", err)
	}
	return found, duration(seconds), nil
}
