package oneshot

// wireSettings is the JSON of a model's file. The tags are the file format.
type wireSettings struct {
	Method string `json:"method"`
}
