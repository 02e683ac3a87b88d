package webpage

import (
	"encoding/json"
	"html/template"
)

// Widget is a block that brings its own behaviour.
type Widget struct {
	// Markup, Style and Script go into the page as they are, and so must hold no user's text.
	Markup, Style, Script string
	// Data is what the script finds as the text of the element "widget-data".
	Data json.RawMessage
}

func (x Widget) render(w *writer) error {
	return execute(w, "widget", struct {
		Markup template.HTML
		Style  template.CSS
		Script template.JS
		Data   json.RawMessage
	}{template.HTML(x.Markup), template.CSS(x.Style), template.JS(x.Script), x.Data})
}
