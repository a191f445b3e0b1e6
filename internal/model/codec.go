package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// This file is the only place where a fact's data is read or written.

// NewDraft drafts the fact that writes a value of a registered type.
func NewDraft(value any) Draft {
	kind := kindsByType[reflect.TypeOf(value)]
	return Draft{Kind: kind, Key: kind.keyOf(reflect.ValueOf(value)), Data: value}
}

func (k Kind) keyOf(value reflect.Value) string {
	spec := k.Spec()
	if len(spec.Key) == 0 && spec.Lane == LaneState {
		return string(k)
	}
	parts := Map(spec.Key, func(name string) string { return value.FieldByName(name).String() })
	return strings.Join(parts, "/")
}

// SetValue writes the fact's data. Nil leaves it without any.
func (f *Fact) SetValue(value any) (err error) {
	f.Data = nil
	if value != nil {
		f.Data, err = json.Marshal(value)
	}
	return err
}

// Value reads the fact's data as its kind's type. Another host may have
// written it, so it must be under its own key, and pass its type's Valid method.
func (f Fact) Value() (any, error) {
	spec, known := specs[f.Kind]
	if !known {
		return nil, fmt.Errorf("unknown kind of fact %q", f.Kind)
	}
	target := reflect.New(spec.Type)
	if err := json.Unmarshal(f.Data, target.Interface()); err != nil {
		return nil, fmt.Errorf("read a fact of kind %s: %w", f.Kind, err)
	}
	if key := f.Kind.keyOf(target.Elem()); key != f.Key {
		return nil, fmt.Errorf("a fact of kind %s about %q is under the key %q", f.Kind, key, f.Key)
	}
	value := target.Elem().Interface()
	if checked, ok := value.(interface{ Valid() bool }); ok && !checked.Valid() {
		return nil, fmt.Errorf("a fact of kind %s is not valid", f.Kind)
	}
	return value, nil
}

// ValueOf is Value for a caller that wants one kind. It returns false for any other, and for bad data.
func ValueOf[T any](fact Fact) (T, bool) {
	value, _ := fact.Value()
	typed, ok := value.(T)
	return typed, ok
}

// SpeakerOf returns the session in whose name a value is written, by KindSpec.Speaker, or "".
func SpeakerOf(value any) string { return cmp.Or(stringsIn(value, specOf(value).Speaker)...) }

// WordsOf returns the texts in a value, by KindSpec.Words.
func WordsOf(value any) []string { return stringsIn(value, specOf(value).Words) }

// stringsIn returns the strings in some fields of a value, in the order of the paths.
func stringsIn(value any, paths []string) (found []string) {
	for _, path := range paths {
		found = appendStrings(found, reflect.ValueOf(value), path)
	}
	return found
}

func appendStrings(found []string, field reflect.Value, path string) []string {
	switch field.Kind() {
	case reflect.String:
		return append(found, field.String())
	case reflect.Pointer:
		return appendStrings(found, field.Elem(), path)
	case reflect.Struct:
		name, rest, _ := strings.Cut(path, ".")
		return appendStrings(found, field.FieldByName(name), rest)
	case reflect.Slice, reflect.Array:
		for i := range field.Len() {
			found = appendStrings(found, field.Index(i), path)
		}
	}
	return found
}

// RewriteKey passes the parts of a key that are text through rewrite, as RewriteText does their fields.
func (k Kind) RewriteKey(key string, rewrite func(string) string) string {
	spec := k.Spec()
	if len(spec.Key) == 0 {
		return key
	}
	parts := strings.SplitN(key, "/", len(spec.Key))
	for i, part := range parts {
		if !slices.Contains(spec.Verbatim, spec.Key[i]) {
			parts[i] = rewrite(part)
		}
	}
	return strings.Join(parts, "/")
}

// RewriteText passes every string of a value through rewrite, but for those that
// its kind declares verbatim. Lists within the value are changed in place.
func RewriteText[T any](value T, rewrite func(string) string) T {
	copied := reflect.New(reflect.TypeOf(value)).Elem()
	copied.Set(reflect.ValueOf(value))
	rewriteField(copied, "", specOf(value).Verbatim, rewrite)
	return copied.Interface().(T)
}

// rewriteField has no case for maps and interfaces: a test keeps text out of them.
func rewriteField(field reflect.Value, path string, verbatim []string, rewrite func(string) string) {
	if !field.CanSet() || slices.Contains(verbatim, strings.TrimPrefix(path, ".")) {
		return
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(rewrite(field.String()))
	case reflect.Pointer:
		rewriteField(field.Elem(), path, verbatim, rewrite)
	case reflect.Slice, reflect.Array:
		for i := range field.Len() {
			rewriteField(field.Index(i), path, verbatim, rewrite)
		}
	case reflect.Struct:
		for member, value := range field.Fields() {
			rewriteField(value, path+"."+member.Name, verbatim, rewrite)
		}
	}
}
