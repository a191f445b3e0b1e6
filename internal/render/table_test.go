package render_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"agentsync/internal/render"
	"agentsync/internal/text"
)

func printed(page render.Page, write func(render.Page)) string {
	var out strings.Builder
	page.Out = &out
	write(page)
	return out.String()
}

func TestHowATableFitsItsPage(t *testing.T) {
	const long = "abcdefghijklmnopqrst"
	for _, row := range []struct {
		name        string
		width, keep int
		cells       []string
		want        string
	}{
		{"columns are two spaces apart", 0, 0, []string{"one", "two", "three"}, "A    B    C\none  two  three\n"},
		{"an empty column is left out", 0, 0, []string{"one", "", "three"}, "A    C\none  three\n"},
		{"a cell is one line", 0, 0, []string{"a\n\tb", "", ""}, "A\na b\n"},
		{"a wide character takes two places", 0, 0, []string{"购物", "x", ""}, "A     B\n购物  x\n"},
		{"the widest column is cut first", 20, 0, []string{"one", long, ""}, "A    B\none  abcdefghijklmn…\n"},
		{"a kept column stays whole", 34, 1, []string{long, long, ""},
			"A                     B\n" + long + "  abcdefghijk…\n"},
		{"until the others are down to ten", 26, 1, []string{long, long, ""},
			"A               B\nabcdefghijklm…  abcdefghi…\n"},
		{"a wide character is not split", 6, 0, []string{"购物车的总价", "", ""}, "A\n购物…\n"},
	} {
		t.Run(row.name, func(t *testing.T) {
			got := printed(render.Page{Width: row.width}, func(p render.Page) {
				p.Table([]string{"A", "B", "C"}, row.keep, [][]render.Cell{render.Cells(row.cells...)})
			})
			if got != row.want {
				t.Errorf("got\n%swant\n%s", got, row.want)
			}
		})
	}
}

func TestATableFitsEveryWidthAndColourTakesNoRoom(t *testing.T) {
	table := func(p render.Page) {
		p.Table([]string{"SESSION", "STATE", "ABOUT"}, 2, [][]render.Cell{
			{{"agent:0123456789", render.Cyan}, {"idle", render.Normal}, {strings.Repeat("很长", 40), render.Normal}},
			render.Cells("b", "working", "Count the quantities 🛒 in the total"),
		})
	}
	uncolour := strings.NewReplacer("\x1b[2m", "", "\x1b[36m", "", "\x1b[0m", "")
	for width := 7; width < 120; width++ {
		plain := printed(render.Page{Width: width}, table)
		coloured := printed(render.Page{Width: width, Colour: true}, table)
		if coloured == plain || uncolour.Replace(coloured) != plain {
			t.Fatalf("with colour %q, and without %q", coloured, plain)
		}
		for line := range strings.SplitSeq(plain, "\n") {
			if runewidth.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	}
}

// fill puts words in every string below a value, and one item in every list.
func fill(value reflect.Value, words string, yes bool, depth int) {
	if !value.CanSet() || depth > 8 {
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(words)
	case reflect.Bool:
		value.SetBool(yes)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), words, yes, depth+1)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fallthrough
	case reflect.Array:
		for i := range value.Len() {
			fill(value.Index(i), words, yes, depth+1)
		}
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[time.Time]() {
			value.Set(reflect.ValueOf(time.Now()))
		}
		for i := range value.NumField() {
			fill(value.Field(i), words, yes, depth+1)
		}
	}
}

// Each method of a page gets hostile text in each field, so one that is added later does too.
func TestNothingThatIsPrintedCanCommandATerminal(t *testing.T) {
	const hostile = "a\x1b[2J\x1b]0;title\a\r\b\u009b\u202eb"
	isControl := func(r rune) bool { return r != '\n' && r != '\t' && text.IsControl(r) }
	for method := range reflect.TypeFor[render.Page]().Methods() {
		if method.Name == "Table" { // its header is the product's own, and its cells come from the others
			continue
		}
		for variant := range 4 {
			got := printed(render.Page{ForModel: variant&1 != 0}, func(p render.Page) {
				args := []reflect.Value{reflect.ValueOf(p)}
				for i := 1; i < method.Type.NumIn(); i++ {
					args = append(args, reflect.New(method.Type.In(i)).Elem())
					fill(args[i], hostile, variant&2 != 0, 0)
				}
				method.Func.Call(args)
			})
			if strings.ContainsFunc(got, isControl) {
				t.Errorf("%s printed %q", method.Name, got)
			}
		}
	}
}
