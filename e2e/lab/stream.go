package lab

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
)

type object = map[string]any

// stream writes a turn as server-sent events.
type stream struct{ to io.Writer }

func (s stream) send(kind string, event object) {
	event["type"] = kind
	fmt.Fprintf(s.to, "event: %s\ndata: %s\n\n", kind, encode(event))
}

func (s stream) anthropic(model string, turn Turn) {
	s.send("message_start", object{"message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": model,
		"content": []any{}, "usage": object{"input_tokens": turn.tokens(), "output_tokens": 1},
	}})
	index, stop := 0, "end_turn"
	block := func(start, delta object) {
		s.send("content_block_start", object{"index": index, "content_block": start})
		s.send("content_block_delta", object{"index": index, "delta": delta})
		s.send("content_block_stop", object{"index": index})
		index++
	}
	if turn.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": turn.Text})
	}
	for _, tool := range turn.tools() {
		stop = "tool_use"
		block(object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": tool.Name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(tool.Input)})
	}
	s.send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 80}})
	s.send("message_stop", object{})
}

func (s stream) openAI(_ string, turn Turn) {
	id := "resp_" + rand.Text()
	item := func(item object) { s.send("response.output_item.done", object{"item": item}) }
	s.send("response.created", object{"response": object{"id": id}})
	if turn.Text != "" {
		item(object{
			"type":    "message",
			"id":      "msg_" + rand.Text(),
			"role":    "assistant",
			"content": []any{object{"type": "output_text", "text": turn.Text}},
		})
	}
	for _, tool := range turn.tools() {
		call := object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": tool.Name}
		if script, ok := tool.Input.(string); ok {
			call["type"], call["input"] = "custom_tool_call", script
		} else {
			call["arguments"] = encode(tool.Input)
		}
		item(call)
	}
	s.send(
		"response.completed",
		object{"response": object{"id": id, "usage": object{"input_tokens": turn.tokens(), "output_tokens": 80, "total_tokens": turn.tokens() + 80}}},
	)
}

func (s stream) chatCompletion(model string, turn Turn) {
	delta, finish := object{"role": "assistant", "content": turn.Text}, "stop"
	var calls []any
	for i, tool := range turn.tools() {
		calls = append(calls, object{
			"index":    i,
			"id":       "call_" + rand.Text(),
			"type":     "function",
			"function": object{"name": tool.Name, "arguments": encode(tool.Input)},
		})
		delta["tool_calls"], finish = calls, "tool_calls"
	}
	fmt.Fprintf(s.to, "data: %s\n\ndata: [DONE]\n\n", encode(object{
		"id": "chatcmpl-" + rand.Text(), "object": "chat.completion.chunk", "model": model,
		"choices": []any{object{"index": 0, "delta": delta, "finish_reason": finish}},
		"usage":   object{"prompt_tokens": turn.tokens(), "completion_tokens": 80, "total_tokens": turn.tokens() + 80},
	}))
}

func (s stream) gemini(_ string, turn Turn) { fmt.Fprintf(s.to, "data: %s\n\n", geminiResponse(turn)) }

func geminiResponse(turn Turn) string {
	var parts []any
	if turn.Text != "" {
		parts = append(parts, object{"text": turn.Text})
	}
	for _, tool := range turn.tools() {
		parts = append(parts, object{"functionCall": object{"name": tool.Name, "args": tool.Input}})
	}
	return encode(object{
		"responseId":    rand.Text(),
		"candidates":    []any{object{"index": 0, "content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": turn.tokens(), "candidatesTokenCount": 80, "totalTokenCount": turn.tokens() + 80},
	})
}

func encode(value any) string {
	data, _ := json.Marshal(value) // scenes hold only plain values
	return string(data)
}
