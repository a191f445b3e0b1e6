package ui

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
)

// contentPolicy allows only the binary's own files, and makes the browser
// refuse any string that a script would have parsed as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// gate keeps out other users of the machine, and other pages in the browser.
type gate struct {
	port  int
	token string
}

// requireOwnPage refuses a foreign Host, which is how a rebound DNS name
// arrives, and a foreign Origin.
func (g gate) requireOwnPage(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !g.isOwnHost(r.Host):
			writeError(w, http.StatusForbidden, fmt.Sprintf("the dashboard answers only as 127.0.0.1:%d or localhost:%[1]d", g.port))
		case origin != "" && origin != "http://"+r.Host:
			writeError(w, http.StatusForbidden, "the dashboard answers only its own page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (g gate) isOwnHost(host string) bool {
	name, hasPort := strings.CutSuffix(host, fmt.Sprint(":", g.port))
	return (hasPort || g.port == 80) && (name == "127.0.0.1" || name == "localhost")
}

// requireToken takes the token from a header alone. A cookie would also go to
// every other server on this machine, whatever its port.
func (g gate) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, "send the token of the link that `agentsync ui` printed, as `Authorization: Bearer TOKEN`")
			return
		}
		next.ServeHTTP(w, r)
	})
}
