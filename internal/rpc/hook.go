package rpc

import (
	"encoding/base64"
	"slices"
	"strconv"
)

// A hook's two lines are written and read here without encoding/json, which initialises
// after some sixty other packages. Tests hold both functions to what that would give.

// HookLine encodes a request for OpHook, with the fields that a hook sets.
func HookLine(request Request, args HookArgs) []byte {
	line := make([]byte, 0, 2048+base64.StdEncoding.EncodedLen(len(args.Payload)))
	line = appendString(line, `{"op":`, OpHook)
	line = appendString(line, `,"version":`, request.Version)
	line = appendString(line, `,"cwd":`, request.Cwd)
	line = appendString(line, `,"path":`, request.Path)
	if len(request.Ancestors) > 0 { // a hook knows only its parent
		line = append(strconv.AppendInt(append(line, `,"ancestors":[`...), int64(request.Ancestors[0]), 10), ']')
	}
	line = append(line, `,"vars":{`...)
	comma := ""
	for name, value := range request.Vars {
		line = appendString(appendString(line, comma, name), ":", value)
		comma = ","
	}
	line = appendString(line, `},"args":{"agent":`, args.Agent)
	line = appendString(line, `,"event":`, args.Event)
	deadline, _ := args.Deadline.UTC().MarshalText() // fails only for a year of five digits
	line = appendString(line, `,"deadline":`, string(deadline))
	line = base64.StdEncoding.AppendEncode(append(line, `,"payload":"`...), args.Payload)
	return append(line, "\"}}\n"...)
}

// appendString adds some JSON as it is, and then text as a string.
func appendString(line []byte, before, text string) []byte {
	const hex = "0123456789abcdef"
	line = append(append(line, before...), '"')
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			line = append(line, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			line = append(line, c)
		}
	}
	return append(line, '"')
}

// ParseHookResponse reads a line that a node's encoding/json wrote, whose strings
// are also Go's. The result is nil if the response has none.
func ParseHookResponse(line []byte) (response Response, result *HookResult) {
	fields := fieldsOf(line)
	response = Response{Restart: fields["restart"] == "true", Error: fields["error"], WantAck: fields["want_ack"] == "true"}
	if _, answered := fields["result"]; !answered {
		return response, nil
	}
	exit, _ := strconv.Atoi(fields["exit"]) // left out if 0
	return response, &HookResult{
		Stdout: fields["stdout"], Stderr: fields["stderr"], Exit: exit,
		Wait: fields["wait"] == "true", Stopped: fields["stopped"] == "true",
	}
}

// fieldsOf finds the keys at any depth, with the text of their strings, numbers and booleans.
func fieldsOf(line []byte) map[string]string {
	fields, key, text := map[string]string{}, "", ""
	for rest := string(line); rest != ""; {
		length := 1
		switch c := rest[0]; {
		case c == '"':
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				return nil
			}
			text, _ = strconv.Unquote(quoted)
			length = len(quoted)
		case c == ':':
			key, text = text, ""
			fields[key] = ""
		case slices.Contains([]byte(",{}[]\n"), c):
			if key != "" {
				fields[key] = text
			}
			key, text = "", ""
		default:
			text += string(c)
		}
		rest = rest[length:]
	}
	return fields
}
