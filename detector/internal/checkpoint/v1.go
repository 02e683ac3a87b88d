package checkpoint

import "github.com/hierdet/hdet/features"

// In version 1 a checkpoint is a gob stream, which finds fields by their names. So no field here
// may be renamed. Where a type has tags, they are the keys of its successor.

type v1Key struct {
	Settings v1Settings
	Classes  []string
	Items    []v1ItemKey
}

type v1Settings struct {
	Prior, Mirror, Turn string
	Tree                [][]string
	Only                []string
	Parts               int
	Memory              int64
	Seed                uint64
}

type v1ItemKey struct {
	Name            string
	Labels, Picture uint32
}

type v1Snapshot struct {
	State v1State
}

type v1State struct {
	Stages, Shrink       int
	Classes              []v1Class
	Photos               []v1Photo
	Instances            []v1Instance
	Background           *features.Background
	Model                *v1Model
	ViewBoxes            []int
	Trials               []v1Fit
	Found                [][]v1Found
	Notes                v1Notes
	Warnings, Unreadable []string
}

type v1Class struct {
	Name                 string
	Boxes, Taught, Group int
	Mirrored, Turned     bool
}

type v1Photo struct {
	Item, Turn, Fold, First, End int
	Stored, Scanned, Tried       bool
	Bounds                       v1Box
	Fingerprint                  uint64
	Objects                      []v1Object
	Ignored                      []v1Box
	Candidates                   []v1Candidate
}

type v1Object struct {
	Class int
	Box   v1Box
}

type v1Instance struct {
	Class, Photo int
	Box          v1Box
	Views        [2]int
}

type v1Fit struct {
	Without int
	Model   *v1Model
}

type v1Found struct {
	Class int
	Score float64
	Box   v1Box
}

type v1Notes struct {
	Classes []v1ClassNotes
	Groups  []v1GroupNotes
}

type v1ClassNotes struct {
	Likeness v1Likeness
	Crop     v1ClassMean
}

type v1Likeness struct {
	Count          int
	Mean           []float32
	Aspect, Spread float64
	Handed         bool
}

type v1ClassMean struct {
	Mean   []float32
	Photos int
}

type v1GroupNotes struct {
	Centre  []float32
	Scatter v1Rounded
	Ridge   float32
	Gain    float64
}

type v1Rounded struct {
	Bytes  []uint8
	Scales []float32
}

type v1Model struct {
	Coarse          features.Spec
	LevelsPerOctave int
	Diagonal        float64
	Crop            v1Crop
	Shapes          []v1Shape
	Groups          []v1Group
	Views           []v1View
	Judges          []v1Judge
	Overlapping     [][2]int
}

type v1Crop struct {
	Spec features.Spec
	Side int
	Unit float64
}

type v1Shape struct {
	Cols, Rows    int
	Width, Height float64
}

type v1Group struct {
	Classes          []int
	MaxIoU, MaxCover float64
}

type v1View struct {
	Group, Shape, Limit int
	Reflected           bool
	MinSize, MaxSize    float64
	Threshold           float32
	Template, Place     v1Map
}

type v1Judge struct {
	Surround       v1Surround
	Parts          v1Parts
	Trust, Support float64
	Groups         []v1GroupWeights
	Views          []v1ViewWeights
}

type v1Surround struct {
	Spec features.Spec
	Side int
	Zoom float64
}

type v1Parts struct {
	Count                     int
	Spec                      features.Spec
	Grid, Margin, Side, Reach int
}

type v1GroupWeights struct {
	Anchors                   [][2]int
	Siblings, Offsets, Refine v1Map
}

type v1ViewWeights struct {
	Presence                v1Map
	Floor, Slope, Intercept float64
}

type v1GroupFit struct {
	Weights []v1GroupWeights
	Notes   v1GroupNotes
	Means   []v1ClassMean
}

type v1Box struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	W float64 `json:"w"`
	H float64 `json:"h"`
}

type v1Map struct {
	Weights []float32 `json:"weights"`
	Bias    []float32 `json:"bias"`
}

type v1Glance struct {
	Whole       v1Box  `json:"whole"`
	Shrunk      v1Box  `json:"shrunk"`
	Lost        v1Box  `json:"lost"`
	Fingerprint uint64 `json:"fingerprint"`
	Colourful   bool   `json:"colour"`
	Failure     string `json:"failure"`
}

type v1Patch struct {
	Cols     int     `json:"cols"`
	Rows     int     `json:"rows"`
	Channels int     `json:"channels"`
	Data     []uint8 `json:"data"`
}

type v1TurnedPortraits struct {
	Instance  int       `json:"instance"`
	Portraits [][]uint8 `json:"warps"`
}

type v1Positive struct {
	View       int       `json:"view"`
	Class      int       `json:"class"`
	Window     []uint8   `json:"window"`
	Correction []float32 `json:"correction"`
	RunnerUp   bool      `json:"runner_up"`
}

type v1Peak struct {
	Position v1Position `json:"position"`
	Score    float32    `json:"score"`
	Box      v1Box      `json:"box"`
	Window   []uint8    `json:"window"`
}

type v1Position struct {
	Level int `json:"level"`
	X     int `json:"x"`
	Y     int `json:"y"`
}

type v1Fitting struct {
	Class  int       `json:"class"`
	Scores []float64 `json:"scores"`
}

type v1Candidate struct {
	View   int32   `json:"v"`
	X      float32 `json:"x"`
	Y      float32 `json:"y"`
	W      float32 `json:"w"`
	H      float32 `json:"h"`
	Margin float32 `json:"m"`
}

type v1Sample struct {
	Photo      int       `json:"photo"`
	View       int       `json:"view"`
	Evidence   []uint8   `json:"features"`
	Found      bool      `json:"found"`
	Positive   bool      `json:"positive"`
	Weight     float32   `json:"weight"`
	Class      int       `json:"class"`
	Correction []float32 `json:"correction"`
}

type v1Verdict struct {
	View     int       `json:"view"`
	Box      v1Box     `json:"box"`
	Presence float64   `json:"presence"`
	Earlier  float64   `json:"earlier"`
	Siblings []float32 `json:"siblings"`
	Top      int       `json:"top"`
}

type v1Presence struct {
	Views   []v1Map `json:"views"`
	Offsets []v1Map `json:"offsets"`
}
