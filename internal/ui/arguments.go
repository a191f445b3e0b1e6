package ui

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/api"
)

const largestBody = 1 << 20

// readArguments fills a struct from a POST's JSON or a GET's query, by the
// fields' JSON names. As on the command line, an unknown name is an error.
func readArguments(r *http.Request, args any) error {
	if r.Method == http.MethodPost {
		body := json.NewDecoder(io.LimitReader(r.Body, largestBody))
		body.DisallowUnknownFields()
		if err := body.Decode(args); err != nil {
			return api.Usagef("the body must be a JSON object of at most 1 MiB: %v", err)
		}
		return nil
	}
	fields := map[string]any{"project": new(string)} // clientFor has taken it
	for field, value := range reflect.ValueOf(args).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = value.Addr().Interface()
	}
	for name, values := range r.URL.Query() {
		if err := setParameter(name, fields[name], values[0]); err != nil {
			return err
		}
	}
	return nil
}

func setParameter(name string, field any, value string) (err error) {
	var wanted string
	switch field := field.(type) {
	case *string:
		*field = value
	case *int:
		*field, err = strconv.Atoi(value)
		wanted = "a number"
	case *bool:
		*field, err = strconv.ParseBool(value)
		wanted = "true or false"
	case *time.Time:
		*field, err = time.Parse(time.RFC3339, value)
		wanted = "a time such as 2026-03-01T09:00:00Z"
	default:
		return api.Usagef("unknown parameter %q", name)
	}
	if err != nil {
		return api.Usagef("%s must be %s, not %q", name, wanted, value)
	}
	return nil
}
