package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

// noticeHeader carries what the CLI would print on standard error, so that the
// body stays what it prints with --json.
const noticeHeader = "Agentsync-Notice"

// endpoint answers a request with a value for JSON.
type endpoint func(*http.Request, client.Client) (any, error)

// taking makes an endpoint of a function with typed arguments.
func taking[A, R any](answer func(context.Context, client.Client, A) (R, error)) endpoint {
	return func(r *http.Request, c client.Client) (any, error) {
		var args A
		if err := readArguments(r, &args); err != nil {
			return nil, err
		}
		return answer(r.Context(), c, args)
	}
}

// operation makes an endpoint of one of the node's. Rules may change or refuse its arguments.
func operation[A, R any](op api.Op[A, R], rules ...func(*A) error) endpoint {
	return taking(func(ctx context.Context, c client.Client, args A) (result R, err error) {
		for _, rule := range rules {
			if err := rule(&args); err != nil {
				return result, err
			}
		}
		return client.Call(ctx, c, op, args)
	})
}

func (s *server) clientFor(r *http.Request) client.Client {
	c := s.person
	c.Project = cmp.Or(r.URL.Query().Get("project"), c.Project)
	return c
}

func (s *server) handler(answer endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := s.clientFor(r)
		c.Notice = func(notice string) { w.Header().Add(noticeHeader, url.QueryEscape(text.Plain(notice))) }
		result, err := answer(r, c)
		if err != nil {
			writeFailure(w, err)
			return
		}
		writeJSON(w, http.StatusOK, result)
	})
}

// writeFailure gives 400 where the CLI exits with 2, and 422 where it exits with 1.
func writeFailure(w http.ResponseWriter, err error) {
	status := http.StatusUnprocessableEntity
	if errors.As(err, new(api.UsageError)) {
		status = http.StatusBadRequest
	}
	writeError(w, status, err.Error())
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, map[string]string{"error": message})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(model.WithLists(value)) // fails only if the client has gone
}
