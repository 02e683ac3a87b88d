package describe

// wireRecipe is the JSON of a stored descriptor. The tags are the file format.
type wireRecipe struct {
	Blocks   []string  `json:"Blocks"`
	Weights  []float32 `json:"Weights"`
	Side     int       `json:"Side"`
	Grey     bool      `json:"Grey"`
	Drawings bool      `json:"Drawings"`
	DarkInk  bool      `json:"DarkInk"`
}
