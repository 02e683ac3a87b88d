// Package webpage writes one web page that needs no network,
// with its plots beside it as SVG and PNG.
//
// A [Page] is sections of blocks: [Figures], a [List], a [Table], [Plots], a [Matrix], a
// [Gallery] or one [Widget]. Every string is shown as text, whatever markup it holds.
package webpage

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/filetree"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// Page is a report.
type Page struct {
	Title, Subtitle string
	Sections        []Section
}

// Section is a part of a page, listed in its contents.
type Section struct {
	// Text, under the title, says how to read the blocks.
	Title, Text string
	Blocks      []Block
	// Folded sections show only their title until they are opened.
	Folded bool
}

// Block is a part of a section. Only this package's types are blocks.
type Block interface {
	render(w *writer) error
}

// Figures is a row of headline numbers.
type Figures []Figure

// Figure is a headline number, with what it is and a remark such as its interval.
type Figure struct{ Label, Value, Note string }

func (f Figures) render(w *writer) error { return execute(w, "figures", f) }

// List is a list of sentences.
type List []string

func (l List) render(w *writer) error { return execute(w, "list", l) }

// A writer collects a page's HTML and saves its plots.
type writer struct {
	html      bytes.Buffer
	templates *template.Template
	dir       string
	names     filetree.Names
}

func execute[T any](w *writer, name string, data T) error {
	return w.templates.ExecuteTemplate(&w.html, name, data)
}

// Write saves dir/report.html, and each plot as dir/NAME.svg and dir/NAME.png. Files of those names are replaced.
func (p *Page) Write(dir string) error {
	templates, err := template.New("").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(pageStyle) },
		"script": func() template.JS { return template.JS(pageScript) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	w := &writer{templates: templates, dir: dir}
	if err := execute(w, "head", p); err != nil {
		return err
	}
	for i, s := range p.Sections {
		if err := execute(w, "section", struct {
			Section
			Index int
		}{s, i}); err != nil {
			return err
		}
		for _, block := range s.Blocks {
			if err := block.render(w); err != nil {
				return fmt.Errorf("the report's section %q: %w", s.Title, err)
			}
		}
		w.html.WriteString("</details>\n")
	}
	if err := execute(w, "foot", p); err != nil {
		return err
	}
	return save(filepath.Join(dir, "report.html"), &w.html)
}

func save(path string, content io.WriterTo) error {
	return SaveWith(path, func(w io.Writer) error {
		_, err := content.WriteTo(w)
		return err
	})
}

// SaveWith writes a file that goes with a page, and makes its folder.
func SaveWith(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, fill)
}

func dataURL(mediaType string, content []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content))
}
