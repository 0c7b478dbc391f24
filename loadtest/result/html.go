package result

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
)

//go:embed page.html
var pageSource string

// WriteHTML writes one file, with the plots, that needs no script and loads nothing.
func (p Page) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"class": Table.class}).Parse(pageSource)
	if err != nil {
		return err
	}
	var plots []template.HTML
	for _, chart := range p.charts {
		plots = append(plots, template.HTML(chart.SVG())) // plot escapes its texts
	}
	return page.Execute(w, struct {
		Page
		Failures  string
		Headlines []fact
		Plots     []template.HTML
		Setup     Table
	}{p, strings.Join(p.failures, "; "), p.headlines, plots, p.setup})
}

// class chooses how a cell looks.
func (t Table) class(column int, cell string) string {
	switch header := t.Header[column]; {
	case slices.Contains(columns, header), header == "rooms", column > 0 && slices.Contains(t.Header, "change"):
		return "number"
	case column > 0 && slices.Contains([]string{"passed", "failed", "interrupted"}, cell):
		return cell
	case header == "result" && cell == "not held":
		return "limit"
	}
	return "text"
}
