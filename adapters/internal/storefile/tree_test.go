package storefile

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var samples = []string{
	`{"type":"user","message":{"content":[{"text":"two\nlines \"quoted\" \\ \/ é \ud83d\ude00 \ud83d"},"plain"]},"n":-12.5e+3}`,
	` { "a" : [ 1 , 0.5 , true , false , null , { } , [ ] ] , "\u0061" : "again" , "" : 9007199254740993 } ` + "\r\n",
	`[[["a string that is longer than several words of eight bytes"]],-0,1E2]`,
}

// agree fails unless the tree takes text as encoding/json does, and reads it as gjson does.
func agree(t *testing.T, tree *Tree, text []byte) {
	t.Helper()
	value, valid := tree.Parse(text)
	if valid != json.Valid(text) {
		t.Fatalf("%q: valid is %v", text, valid)
	}
	if valid {
		same(t, value, gjson.ParseBytes(text))
	}
}

func same(t *testing.T, got Value, want gjson.Result) {
	t.Helper()
	if string(got.Raw()) != strings.TrimSpace(want.Raw) || got.Str() != want.Str || got.Is(want.Str) != (want.Type == gjson.String) ||
		got.Int() != int(want.Int()) || got.Bool() != (want.Type == gjson.True) {
		t.Fatalf("read %q as %q", want.Raw, got.Raw())
	}
	var keys []string
	var children []Value
	for key, member := range got.Members() {
		keys, children = append(keys, string(key)), append(children, member)
	}
	if got.IsArray() {
		children = slices.Collect(got.Items())
	}
	count := 0
	if want.Type == gjson.JSON {
		for key, child := range want.ForEach {
			if want.IsObject() && (keys[count] != key.Str || got.Get(key.Str) != children[slices.Index(keys, key.Str)]) {
				t.Fatalf("%q: the key %q is wrong", want.Raw, key.Str)
			}
			same(t, children[count], child)
			count++
		}
	}
	if count != len(children) {
		t.Fatalf("%q has %d children", want.Raw, len(children))
	}
}

func TestDamagedTextsAreTakenAsOtherParsersDo(t *testing.T) {
	const alphabet = "\"\\{}[]:,.-+eE0159utfn \t\n\x00\x1f\x7f\xa2\xdc"
	random, tree := rand.New(rand.NewPCG(1, 2)), new(Tree)
	for _, sample := range samples {
		for end := range len(sample) + 1 {
			agree(t, tree, []byte(sample[:end]))
		}
		for range 10_000 {
			text := []byte(sample)
			for range 1 + random.IntN(2) {
				at := random.IntN(len(text))
				replacement := []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]
				text = slices.Replace(text, at, at+random.IntN(2), replacement...)
			}
			agree(t, tree, text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		agree(t, new(Tree), text[:min(len(text), 10_000)]) // encoding/json allows no deeper
	})
}

func TestNestingIsBounded(t *testing.T) {
	for depth, want := range map[int]bool{maxDepth: true, 10 * maxDepth: false} {
		if _, valid := new(Tree).Parse([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth))); valid != want {
			t.Errorf("at depth %d, valid is %v", depth, valid)
		}
	}
}

func TestAMissingValueIsEmpty(t *testing.T) {
	for _, missing := range []Value{TreeOf("{"), TreeOf(`{"a":1}`).Get("b"), TreeOf(`["a"]`).Get("a").Get("b")} {
		if missing.Str()+missing.Scalar() != "" || missing.Is("") || missing.Bool() || missing.Int() != 0 || slices.Collect(missing.Items()) != nil {
			t.Errorf("got %q", missing.Raw())
		}
	}
}
