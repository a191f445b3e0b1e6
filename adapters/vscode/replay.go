package vscode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/storefile"
)

// The kinds of line in a log of changes.
const (
	changeInitial = iota
	changeSet
	changePush
	changeDelete
)

// maxPath bounds how deep a change can reach, and with that all recursion here.
const maxPath = 32

// loadSession returns the session's object, and notes in c its rank and any
// problems. A log is replayed whole, as the editor rewrites it at times.
func loadSession(ctx context.Context, source string, c *storefile.Conversation) (gjson.Result, error) {
	if filepath.Ext(source) == ".json" {
		c.Thread.Rank = rankDocument
		session, err := storefile.ReadDocument(source)
		if err == nil && !session.Get("requests").IsArray() {
			err = errors.New("the chat has no list of requests; the format may have changed")
		}
		return session, err
	}
	root := &node{raw: "{}"}
	problems, err := storefile.ScanDocument(ctx, source, storefile.LineParser[struct{}]{
		Record: func(_ *struct{}, change gjson.Result) error { return root.apply(change) },
	})
	c.Thread.Rank, c.Problems = rankChanges, problems
	return gjson.ParseBytes(root.appendTo(nil)), err
}

// node is a JSON value that is taken apart only as far as changes reach into it.
type node struct {
	raw     string // empty once taken apart
	members map[string]*node
	items   []*node
}

func (n *node) open() {
	value := gjson.Parse(n.raw)
	switch {
	case n.raw == "":
	case value.IsArray():
		n.push(value)
	default:
		n.members = map[string]*node{}
		for key, member := range value.Map() {
			n.members[key] = &node{raw: member.Raw}
		}
	}
	n.raw = ""
}

func (n *node) push(values gjson.Result) {
	for _, item := range values.Array() {
		n.items = append(n.items, &node{raw: item.Raw})
	}
}

// child makes a member that is missing, but returns nil for an index beyond the next.
func (n *node) child(key gjson.Result) *node {
	if n.open(); n.members != nil && key.Type == gjson.String {
		if n.members[key.Str] == nil {
			n.members[key.Str] = &node{raw: "null"}
		}
		return n.members[key.Str]
	}
	i := key.Int()
	if n.members != nil || key.Type != gjson.Number || i < 0 || i > int64(len(n.items)) {
		return nil
	}
	if i == int64(len(n.items)) {
		n.items = append(n.items, &node{raw: "null"})
	}
	return n.items[i]
}

func (n *node) apply(change gjson.Result) error {
	kind, path, value := change.Get("kind"), change.Get("k").Array(), change.Get("v")
	if kind.Type != gjson.Number || kind.Int() < changeInitial || kind.Int() > changeDelete {
		return fmt.Errorf("a change of the unknown kind %.20q", kind.String())
	}
	if len(path) > 0 && path[0].Str == "inputState" {
		return nil // the unsent draft
	}
	for depth, key := range path {
		if n = n.child(key); n == nil || depth == maxPath {
			return errors.New("a change to a part of the chat that does not exist")
		}
	}
	switch {
	case kind.Int() == changePush:
		if n.open(); n.members != nil {
			*n = node{}
		}
		if keep := change.Get("i"); keep.Type == gjson.Number {
			n.items = n.items[:max(0, min(keep.Int(), int64(len(n.items))))]
		}
		n.push(value)
	case kind.Int() == changeDelete || !value.Exists():
		*n = node{raw: "null"}
	default:
		*n = node{raw: value.Raw}
	}
	return nil
}

func (n *node) appendTo(out []byte) []byte {
	if n.raw != "" {
		return append(out, n.raw...)
	}
	if n.members == nil {
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendTo(out)
		}
		return append(out, ']')
	}
	out = append(out, '{')
	separator := ""
	for key, member := range n.members {
		quoted, _ := json.Marshal(key) // a string cannot fail
		out = member.appendTo(append(out, separator+string(quoted)+":"...))
		separator = ","
	}
	return append(out, '}')
}
