package hdp

// wireConcentrations is the JSON of a stored model. The tags are the file format.
type wireConcentrations struct {
	Eta      float64 `json:"Eta"`
	Gamma    float64 `json:"Gamma"`
	Kappa    float64 `json:"Kappa"`
	Group    float64 `json:"Group"`
	Class    float64 `json:"Class"`
	Document float64 `json:"Document"`
}
