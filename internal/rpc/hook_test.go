package rpc

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
)

// awkwardText is made of what JSON escapes or takes as syntax.
func awkwardText(random *rand.Rand) (text string) {
	parts := []string{`"`, `\`, "\n", "\x00", "\b", "\x7f", "\xff", "\u2028", "\uFEFF", "é😀", "<&>", `"exit":2`, ",", ":", "}", "result", " "}
	for range random.IntN(6) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	line, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return line
}

func decode[T any](t *testing.T, line []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(line, &value); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return value
}

func TestAHooksRequestDecodesAsIfEncodingJSONHadWrittenIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string { return awkwardText(random) }
	for range 1000 {
		args := HookArgs{Agent: text(), Event: text(), Payload: []byte(text()), Deadline: time.Now().UTC()}
		request := Request{Op: OpHook, Version: text(), Cwd: text(), Path: text(), Vars: map[string]string{"A": text(), text(): text()}}
		request.Ancestors = []int{random.Int()}[:random.IntN(2)]
		got := decode[Request](t, HookLine(request, args))
		if sent := decode[HookArgs](t, got.Args); !reflect.DeepEqual(sent, decode[HookArgs](t, encode(t, args))) {
			t.Fatalf("sent %+v for %+v", sent, args)
		}
		got.Args = nil
		if !reflect.DeepEqual(got, decode[Request](t, encode(t, request))) {
			t.Fatalf("sent %+v for %+v", got, request)
		}
	}
}

// fill gives every field a random value, so that a new one cannot be overlooked.
func fill[T any](random *rand.Rand) (value T) {
	for _, field := range reflect.ValueOf(&value).Elem().Fields() {
		switch field.Kind() {
		case reflect.String:
			field.SetString(awkwardText(random))
		case reflect.Bool:
			field.SetBool(random.IntN(2) == 0)
		case reflect.Int:
			field.SetInt(random.Int64N(200) - 20)
		default:
		}
	}
	return value
}

func TestAHooksResponseIsReadAsEncodingJSONWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 1000 {
		sent := fill[Response](random)
		sent.Notices = []string{awkwardText(random), "exit"}
		var want *HookResult
		if i%4 != 0 {
			sent.Result = encode(t, fill[HookResult](random))
			want = decode[*HookResult](t, sent.Result)
		}
		line := append(encode(t, sent), '\n')
		sent = decode[Response](t, line)
		response, result := ParseHookResponse(line)
		if !reflect.DeepEqual(result, want) || response.Error != sent.Error || response.Restart != sent.Restart || response.WantAck != sent.WantAck {
			t.Fatalf("read %s as %+v and %+v", line, response, result)
		}
	}
}
