package ui

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed web
var web embed.FS

// assets serves the page, which holds no data and so needs no token. It names
// the types itself, since Windows' registry may call a script plain text.
func assets() http.Handler {
	mediaTypes := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "web" + r.URL.Path
		if strings.HasSuffix(name, "/") {
			name += "index.html"
		}
		content, err := web.ReadFile(name)
		mediaType := mediaTypes[path.Ext(name)]
		if err != nil || mediaType == "" {
			http.NotFound(w, r)
			return
		}
		if mediaType == "text/html" {
			w.Header().Set("Link", modulePreloads())
		}
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		_, _ = w.Write(content)
	})
}

// modulePreloads has the browser fetch all the modules at once, and not one level of imports after another.
func modulePreloads() string {
	var links []string
	for _, pattern := range []string{"web/*.js", "web/views/*.js"} {
		names, _ := fs.Glob(web, pattern)
		for _, name := range names {
			links = append(links, "<"+strings.TrimPrefix(name, "web")+">; rel=modulepreload")
		}
	}
	return strings.Join(links, ", ")
}
