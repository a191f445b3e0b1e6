package cursor

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const (
	userBubble           = 1
	agentBubble          = 2
	compactionCapability = 22
)

// bubble holds the fields of one message of the editor. It is empty for one
// that is listed but has no row.
type bubble = map[string]gjson.Result

// conversation is the bubbles of one composer, loaded on demand.
type conversation struct {
	headers  []header
	load     func(i int) (bubble, error)
	file     func(key string) *string
	finished bool
	copied   int // how many leading bubbles a fork took from its parent
}

type header struct {
	id, stamp string
	byUser    bool
}

// inline takes the older layout, in which a composer holds its bubbles, and
// their tool calls in a map of their own.
func (c *conversation) inline(bubbles []gjson.Result, tools map[string]gjson.Result) {
	for _, b := range bubbles {
		id := b.Get("bubbleId").Str
		stamp := fmt.Sprint(crc32.ChecksumIEEE([]byte(b.Raw + tools[id].Raw)))
		c.headers = append(c.headers, header{id: id, stamp: stamp, byUser: b.Get("type").Int() == userBubble})
	}
	c.load = func(i int) (bubble, error) {
		fields := bubbles[i].Map()
		if call, ok := tools[c.headers[i].id]; ok {
			fields["toolFormerData"] = call
		}
		return fields, nil
	}
}

func (c *conversation) endsTurn(i int) bool {
	if i == len(c.headers)-1 {
		return !c.headers[i].byUser && c.finished
	}
	return !c.headers[i].byUser && c.headers[i+1].byUser
}

func (c *conversation) messages(thread *model.Thread) storefile.Messages {
	stamps := make([]string, len(c.headers))
	for i, h := range c.headers {
		stamps[i] = h.id + h.stamp + strconv.FormatBool(c.endsTurn(i))
	}
	return storefile.Messages{Stamps: stamps[c.copied:], Load: func(own int) ([]model.Entry, error) {
		i := c.copied + own
		fields, err := c.load(i)
		b := recorded.Builder{Dir: thread.Cwd, Time: timeOf(fields)}
		thread.Updated = model.Later(thread.Updated, b.Time)
		c.addBubble(&b, fields, thread.ID.Subagent == "")
		if c.endsTurn(i) {
			b.TurnEnd()
		}
		return b.List, err
	}}
}

func timeOf(fields bubble) time.Time {
	return cmp.Or(recorded.Time(fields["createdAt"].Str), recorded.Millis(fields["timingInfo"].Get("clientRpcSendTime").Int()))
}

func (c *conversation) addBubble(b *recorded.Builder, fields bubble, byPerson bool) {
	switch kind := fields["type"].Int(); {
	case kind == userBubble && byPerson:
		b.Prompt(fields["text"].Str, bubbleImages(fields)...)
	case kind == userBubble:
		b.Seen(fields["text"].Str)
	case fields["capabilityType"].Int() == compactionCapability:
		b.Compaction("")
	case kind == agentBubble:
		b.Reply(fields["text"].Str)
		addEditorCall(b, fields["toolFormerData"].Map(), c.file)
	}
}

// bubbleImages merges the two lists in which one picture may appear.
func bubbleImages(fields bubble) []model.Image {
	var ids []string
	var images []model.Image
	for _, item := range append(fields["context"].Get("selectedImages").Array(), fields["images"].Array()...) {
		id := item.Get("uuid").Str
		at := slices.Index(ids, id)
		if at < 0 || id == "" {
			at, ids, images = len(ids), append(ids, id), append(images, model.Image{})
		}
		image := &images[at]
		if path := storefile.WorkspacePath(item.Get("path")); path != "" {
			image.Path, image.MediaType = path, cmp.Or(image.MediaType, recorded.ImageFile(path).MediaType)
		}
		if data := byteObject(item.Get("data")); len(data) > 0 {
			image.Data, image.MediaType = data, http.DetectContentType(data)
		}
	}
	return slices.DeleteFunc(images, func(image model.Image) bool { return image.MediaType == "" })
}

// byteObject reads what JSON.stringify makes of bytes: {"0":137,"1":80}.
func byteObject(object gjson.Result) (data []byte) {
	if object.IsObject() {
		for _, value := range object.ForEach {
			data = append(data, byte(value.Int()))
		}
	}
	return data
}

// embedded unwraps JSON that is stored inside a string.
func embedded(value gjson.Result) gjson.Result {
	if value.Type == gjson.String && recorded.Valid(value.Str) {
		return gjson.Parse(value.Str)
	}
	return value
}
