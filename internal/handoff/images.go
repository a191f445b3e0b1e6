package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/git"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
)

const (
	// imagesFolder holds the images that briefs and `last` have named.
	imagesFolder = "images"
	largestImage = 32 << 20
)

var imageExtensions = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}

func imageName(hash string) string { return text.Hash(hash)[:12] }

func (s *Service) imagePath(hash, mediaType string) string {
	return s.env.Home.File(imagesFolder, imageName(hash)+cmp.Or(imageExtensions[mediaType], ".img"))
}

// placeImages gives each image the path at which this host can open it, or none.
func (s *Service) placeImages(session model.Session, rounds []model.Round) {
	for _, round := range rounds {
		for i, image := range round.Images {
			round.Images[i].Path = s.placeOf(session, image)
		}
	}
}

func (s *Service) placeOf(session model.Session, image model.RoundImage) string {
	switch {
	case session.Remote:
		path := s.imagePath(session.Ref+image.Hash, image.MediaType)
		if image.Hash != "" && (git.Exists(path) || s.deps.Peer.CanAsk(session)) {
			return path
		}
	case image.Hash != "":
		return s.imagePath(image.Hash, image.MediaType)
	case git.Exists(image.Path): // the store had only a path
		return image.Path
	}
	return ""
}

// saveImages writes those of the placed images that are wanted. One that cannot
// be written is a notice, since the words are worth having without it.
func (s *Service) saveImages(c *service.Call, session model.Session, rounds []model.Round, wanted func(path string) bool) {
	for _, round := range rounds {
		for i, image := range round.Images {
			if image.Hash == "" || image.Path == "" || !wanted(image.Path) {
				continue
			}
			if err := s.saveImage(c.Ctx, session, image); err != nil {
				c.Notice("an image of round %d was not saved: %v", round.Number, err)
				round.Images[i].Path = ""
			}
		}
	}
}

func (s *Service) saveImage(ctx context.Context, session model.Session, image model.RoundImage) (err error) {
	if err := s.env.Guard.Check(image.Path); err != nil {
		return err
	}
	if now := time.Now(); os.Chtimes(image.Path, now, now) == nil {
		return nil // it was saved before, and is kept for another week
	}
	var data []byte
	if session.Remote {
		data, err = s.deps.Peer.Image(ctx, session, image.Hash)
	} else {
		data, err = s.deps.Stores.Index.Image(ctx, image.Hash)
	}
	if err != nil || data == nil {
		return cmp.Or(err, errors.New("the index no longer has it"))
	}
	return s.env.Guard.WriteFile(image.Path, data, 0o600)
}

// Image returns an image by the path that Last gave it.
func (s *Service) Image(c *service.Call, args api.ImageArgs) (api.ImageData, error) {
	dir, name := filepath.Dir(args.Path), filepath.Base(args.Path)
	if dir != s.env.Home.File(imagesFolder) {
		if err := s.checkAttached(c, args); err != nil {
			return api.ImageData{}, err
		}
	}
	data, err := git.ReadInside(dir, name, largestImage)
	if err != nil {
		return api.ImageData{}, err
	}
	mediaType := http.DetectContentType(data)
	if imageExtensions[mediaType] == "" {
		return api.ImageData{}, fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", name)
	}
	return api.ImageData{MediaType: mediaType, Data: data}, nil
}

// checkAttached admits a file of the user's only if a session on this host has it as an image.
func (s *Service) checkAttached(c *service.Call, args api.ImageArgs) error {
	session, err := s.deps.Sessions.Open(c, args.Ref)
	if err != nil {
		return err
	}
	var rounds []model.Round
	if !session.Remote {
		if rounds, err = s.rounds(c, session); err != nil {
			return err
		}
	}
	for _, round := range rounds {
		if slices.ContainsFunc(round.Images, func(image model.RoundImage) bool { return image.Path == args.Path }) {
			return nil
		}
	}
	return fmt.Errorf("%s has no image at %q", session.Ref, args.Path)
}

// expireImages removes those that nothing has named for a week.
func (s *Service) expireImages() {
	s.env.Report(s.removeImages(func(file fs.DirEntry) bool {
		info, err := file.Info()
		return err == nil && time.Since(info.ModTime()) > model.Recent
	}))
}

// DropStrayImages removes the saved images that no session in the index has.
func (s *Service) DropStrayImages() error {
	hashes, err := s.deps.Stores.Index.ImageHashes(s.env.Ctx)
	if err != nil {
		return err
	}
	held := model.SetOf(hashes, imageName)
	return s.removeImages(func(file fs.DirEntry) bool {
		name, _, _ := strings.Cut(file.Name(), ".")
		return !held[name] && text.IsHash("0000"+name) // the folder may hold the user's own images too
	})
}

func (s *Service) removeImages(test func(fs.DirEntry) bool) (failures error) {
	files, _ := os.ReadDir(s.env.Home.File(imagesFolder)) // there may be no folder yet
	for _, file := range model.Filter(files, test) {
		failures = errors.Join(failures, s.env.Guard.Remove(s.env.Home.File(imagesFolder, file.Name())))
	}
	return failures
}
