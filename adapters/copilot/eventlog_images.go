package copilot

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"agentsync/adapters/internal/recorded"
	"agentsync/adapters/internal/storefile"
	"agentsync/internal/model"
)

const assetEvent = "session.binary_asset"

func attachedImages(ctx context.Context, log string, attachments gjson.Result) []model.Image {
	var images []model.Image
	for _, attachment := range attachments.Array() {
		mediaType, path := attachment.Get("mimeType").Str, recorded.Path("", attachment.Get("path").Str)
		if !strings.HasPrefix(mediaType, "image/") {
			continue
		}
		image, ok := recorded.Image(mediaType, cmp.Or(attachment.Get("data").Str, asset(ctx, log, attachment.Get("assetId").Str)))
		if image.Path = path; ok || path != "" {
			images = append(images, image)
		}
	}
	return images
}

// asset searches the log for a picture's bytes. They are written once, maybe
// long before the prompt that uses them, and would swell the cursor.
func asset(ctx context.Context, log, id string) (encoded string) {
	if id == "" {
		return ""
	}
	ctx, found := context.WithCancel(ctx)
	defer found()
	search := storefile.LineParser[struct{}]{
		Skip: func(line []byte) bool { return !bytes.Contains(line, []byte(assetEvent)) },
		Record: func(_ *struct{}, event gjson.Result) error {
			if event.Get("type").Str == assetEvent && event.Get("data.assetId").Str == id {
				encoded = event.Get("data.data").Str
				found()
			}
			return nil
		},
	}
	_, _ = storefile.ScanDocument(ctx, log, search) // the read that is under way reports any fault
	return encoded
}
