// Package render turns results into text, for a terminal or a model. All text
// that it prints is neutralised first, whoever wrote it.
package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Style is a terminal's colour or weight.
type Style string

// The styles.
const (
	Normal Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Page is where text goes.
type Page struct {
	Out    io.Writer
	Width  int // 0 for no limit
	Colour bool
	// ForModel makes hints name MCP tools, not commands.
	ForModel bool
}

// Printf prints a line.
func (p Page) Printf(format string, args ...any) { p.Styled(Normal, format, args...) }

// Styled prints a line in a style.
func (p Page) Styled(style Style, format string, args ...any) {
	_, _ = fmt.Fprintln(p.Out, p.paint(style, text.Plain(fmt.Sprintf(format, args...))))
}

func (p Page) paint(style Style, s string) string {
	if !p.Colour || style == Normal || s == "" {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}

// Hint picks what to suggest: a command, or to a model a tool.
func (p Page) Hint(command, tool string) string {
	if p.ForModel {
		return tool
	}
	return "`agentsync " + command + "`"
}

// Cell is a table's cell.
type Cell struct {
	Text  string
	Style Style
}

// Cells makes a row of plain cells.
func Cells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, s := range texts {
		row[i].Text = s
	}
	return row
}

const gap = 2

// Table prints aligned columns that fit the page, leaving out those that are
// empty throughout. The first keep columns are cut only as a last resort.
func (p Page) Table(header []string, keep int, rows [][]Cell) {
	widths := make([]int, len(header))
	for _, row := range rows {
		for i := range row {
			row[i].Text = text.Line(row[i].Text, 200)
			if row[i].Text != "" {
				widths[i] = max(widths[i], runewidth.StringWidth(row[i].Text), len(header[i]))
			}
		}
	}
	p.shrink(widths, keep, 10)
	p.shrink(widths, 0, 1)
	heading := Cells(header...)
	for i := range heading {
		heading[i].Style = Dim
	}
	for _, row := range append([][]Cell{heading}, rows...) {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				shown := runewidth.Truncate(cell.Text, widths[i], "…")
				line.WriteString(p.paint(cell.Style, shown) + strings.Repeat(" ", widths[i]+gap-runewidth.StringWidth(shown)))
			}
		}
		_, _ = fmt.Fprintln(p.Out, strings.TrimRight(line.String(), " "))
	}
}

// shrink narrows the widest columns from first on until the table fits.
func (p Page) shrink(widths []int, first, narrowest int) {
	total := -gap
	for _, width := range widths {
		if width > 0 {
			total += width + gap
		}
	}
	for ; p.Width > 0 && total > p.Width && first < len(widths); total-- {
		widest := first
		for i := first; i < len(widths); i++ {
			if widths[i] > widths[widest] {
				widest = i
			}
		}
		if widths[widest] <= narrowest {
			return
		}
		widths[widest]--
	}
}

// Ago words how long ago something was.
func Ago(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return text.Span(time.Since(t))
}

func shortRefs(refs []string) string {
	short := model.Map(refs, func(ref string) string { return model.ShortRef(ref, refs...) })
	return strings.Join(short, ", ")
}
