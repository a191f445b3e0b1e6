package model

import (
	"encoding/json"
	"reflect"
	"strings"
)

// WithLists copies a value for JSON, so that each of its lists appears as [] when it is empty, and never as null.
func WithLists(value any) any {
	fillLists(reflect.ValueOf(&value).Elem())
	return value
}

// fillLists copies what it descends into, since the original may be shared.
func fillLists(value reflect.Value) {
	if value.Type().Implements(reflect.TypeFor[json.Marshaler]()) {
		return
	}
	switch value.Kind() {
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(filledCopy(value.Elem()))
		}
	case reflect.Pointer:
		if !value.IsNil() {
			value.Set(filledCopy(value.Elem()).Addr())
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() != reflect.Uint8 { // bytes appear as a string
			value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
			fillItems(value)
		}
	case reflect.Array:
		fillItems(value)
	case reflect.Map:
		if !value.IsNil() {
			copied := reflect.MakeMapWithSize(value.Type(), value.Len())
			for key, item := range value.Seq2() {
				copied.SetMapIndex(key, filledCopy(item))
			}
			value.Set(copied)
		}
	case reflect.Struct:
		fillFields(value)
	}
}

func fillItems(list reflect.Value) {
	for i := range list.Len() {
		fillLists(list.Index(i))
	}
}

func fillFields(record reflect.Value) {
	for field, value := range record.Fields() {
		isOmitted := value.IsZero() && strings.Contains(string(field.Tag), ",omit")
		isShown := field.IsExported() || field.Anonymous && value.Kind() == reflect.Struct
		if isShown && !isOmitted {
			fillLists(value)
		}
	}
}

func filledCopy(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	fillLists(copied)
	return copied
}

// NonNil makes an empty list appear in JSON as [], not null.
func NonNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
