package stored

import "encoding/json"

// wireDetector is the settings of a file. It has one of HOG, DPM and Proposer.
type wireDetector struct {
	Classes    []wireClass     `json:"Classes"`
	Prior      string          `json:"Prior"`
	Tree       []int           `json:"Tree,omitempty"`
	Threshold  float64         `json:"Threshold"`
	HOG        *wireHOG        `json:"Roots,omitempty"`
	DPM        *wireDPM        `json:"Stars,omitempty"`
	Proposer   *wireProposer   `json:"Proposer,omitempty"`
	Classifier *wireClassifier `json:"Classifier,omitempty"`
	Rounded    bool            `json:"Rounded,omitempty"`
	Statistics *wireStatistics `json:"Notes,omitempty"`
}

type wireClass struct {
	Name     string `json:"Name"`
	Boxes    int    `json:"Boxes"`
	Mirrored bool   `json:"Mirrored"`
	Hidden   bool   `json:"Hidden,omitempty"`
}

// wireProposer holds the settings that a proposer of some kind stored.
type wireProposer struct {
	Kind     string          `json:"Kind"`
	Settings json.RawMessage `json:"Settings"`
}

// wireClassifier goes with a wireProposer, which knows the views.
type wireClassifier struct {
	Groups      []wireGroup `json:"Groups"`
	Stages      []wireStage `json:"Stages"`
	Overlapping [][2]int    `json:"Overlapping"`
}

type wireGroup struct {
	Classes  []int   `json:"Classes"`
	MaxIoU   float64 `json:"MaxIoU"`
	MaxCover float64 `json:"MaxCover"`
}

type wireStage struct {
	Trust   float64     `json:"Trust"`
	Support float64     `json:"Support"`
	Views   []wireCurve `json:"Views"`
	Soft    float64     `json:"Soft"`
}

type wireCurve struct {
	Floor      float64 `json:"Floor"`
	Slope      float64 `json:"Slope"`
	Intercept  float64 `json:"Intercept"`
	Unweighted bool    `json:"Unweighted,omitempty"`
}

type wireStatistics struct {
	Classes []wireSummary `json:"Classes"`
	Groups  []wireSpread  `json:"Groups"`
}

type wireSummary struct {
	Count  int           `json:"Count"`
	Aspect float64       `json:"Aspect"`
	Spread float64       `json:"Spread"`
	Handed bool          `json:"Handed"`
	Mean   wireClassMean `json:"Crop"`
}

type wireClassMean struct {
	Photos int `json:"Photos"`
}

type wireSpread struct {
	Ridge float32 `json:"Ridge"`
	Gain  float64 `json:"Gain"`
	Noise float64 `json:"Noise,omitempty"`
}

// wireHOG holds both the proposer and its classifier.
type wireHOG struct {
	Coarse          wireSpec       `json:"Coarse"`
	LevelsPerOctave int            `json:"LevelsPerOctave"`
	Diagonal        float64        `json:"Diagonal"`
	Crop            wireCrop       `json:"Crop"`
	Shapes          []wireShape    `json:"Shapes"`
	Groups          []wireGroup    `json:"Groups"`
	Templates       []wireTemplate `json:"Views"`
	Stages          []wireHOGStage `json:"Judges"`
	Overlapping     [][2]int       `json:"Overlapping"`
}

type wireSpec struct {
	Cell   int  `json:"Cell"`
	Colour bool `json:"Colour"`
	Area   bool `json:"Area,omitempty"`
}

type wireCrop struct {
	Spec wireSpec `json:"Spec"`
	Side int      `json:"Side"`
	Unit float64  `json:"Unit"`
}

type wireShape struct {
	Cols   int     `json:"Cols"`
	Rows   int     `json:"Rows"`
	Width  float64 `json:"Width"`
	Height float64 `json:"Height"`
}

type wireTemplate struct {
	Group     int     `json:"Group"`
	Shape     int     `json:"Shape"`
	Reflected bool    `json:"Reflected"`
	MinSize   float64 `json:"MinSize"`
	MaxSize   float64 `json:"MaxSize"`
	Threshold float32 `json:"Threshold"`
	Limit     int     `json:"Limit"`
}

type wireHOGStage struct {
	Surround wireSurround  `json:"Surround"`
	Parts    wireParts     `json:"Parts"`
	Trust    float64       `json:"Trust"`
	Support  float64       `json:"Support"`
	Groups   []wireAnchors `json:"Groups"`
	Views    []wireCurve   `json:"Views"`
}

type wireSurround struct {
	Spec wireSpec `json:"Spec"`
	Side int      `json:"Side"`
	Zoom float64  `json:"Zoom"`
}

type wireParts struct {
	Count  int      `json:"Count"`
	Spec   wireSpec `json:"Spec"`
	Grid   int      `json:"Grid"`
	Margin int      `json:"Margin"`
	Side   int      `json:"Side"`
	Reach  int      `json:"Reach"`
}

type wireAnchors struct {
	Anchors [][2]int `json:"Anchors"`
}

type wireDPM struct {
	LevelsPerOctave int           `json:"LevelsPerOctave"`
	Mixtures        []wireMixture `json:"Mixtures"`
	Basis           *wireBasis    `json:"Basis,omitempty"`
}

type wireMixture struct {
	Pitch      int             `json:"Pitch"`
	Floor      float64         `json:"Floor"`
	Slope      float64         `json:"Slope"`
	Intercept  float64         `json:"Intercept"`
	Components []wireComponent `json:"Components"`
}

type wireComponent struct {
	Root       wireFilter  `json:"Root"`
	Bias       [3]float32  `json:"Bias"`
	Parts      []wirePart  `json:"Parts"`
	Regression [][]float64 `json:"Regression,omitempty"`
	Cascade    []float32   `json:"Cascade,omitempty"`
}

type wireFilter struct {
	Cols int `json:"Cols"`
	Rows int `json:"Rows"`
}

type wirePart struct {
	Cols   int        `json:"Cols"`
	Rows   int        `json:"Rows"`
	X      int        `json:"X"`
	Y      int        `json:"Y"`
	Across wireSpring `json:"Across"`
	Down   wireSpring `json:"Down"`
}

type wireSpring struct {
	Quadratic float32 `json:"Quadratic"`
	Linear    float32 `json:"Linear"`
}

type wireBasis struct {
	Mean      [31]float32     `json:"Mean"`
	Analysis  [15][31]float32 `json:"Analysis"`
	Synthesis [15][31]float32 `json:"Synthesis"`
}
