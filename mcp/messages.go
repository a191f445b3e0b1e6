package mcp

import (
	"cmp"
	"strconv"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"agentsync/internal/api"
	"agentsync/internal/client"
	"agentsync/internal/model"
	"agentsync/internal/render"
)

func init() {
	define(tool{
		name: "send_message", waits: true,
		description: "Write to another session, or to \"user\"; with no target, to the project's live sessions.",
	}, sendMessage)
	define(tool{
		name: "get_messages", delivers: true, waits: true,
		description: "Your messages, and how far those you sent have come. Can wait for a reply.",
	}, getMessages)
}

type sendArgs struct {
	Message     string `json:"message"`
	Target      string `json:"targetSessionId,omitempty"`
	From        string `json:"fromSessionId,omitempty" jsonschema:"Only if asked for"`
	Project     string `json:"project,omitempty"`
	ReplyTo     string `json:"replyTo,omitempty" jsonschema:"Message id"`
	Wake        bool   `json:"wake,omitempty" jsonschema:"Start a turn if it is idle"`
	WaitSeconds int    `json:"waitSeconds,omitempty" jsonschema:"Wait for the answer"`
}

func sendMessage(c *toolCall, args sendArgs) (*mcp.CallToolResult, error) {
	c.client.Project = cmp.Or(args.Project, c.client.Project)
	if err := checkSeconds(args.WaitSeconds); err != nil {
		return nil, err
	}
	sent, err := client.Call(c.ctx, c.client, api.Send, api.SendArgs{
		Text: args.Message, To: args.Target, From: args.From, ReplyTo: args.ReplyTo, Wake: args.Wake, Asks: args.WaitSeconds > 0,
	})
	confirmation := textResult(func(page render.Page) { page.Sent(sent) })
	if err != nil || args.WaitSeconds == 0 {
		return confirmation, err
	}
	c.progress.say(mcp.GetTextFromContent(confirmation.Content[0]))
	waited, settle, err := c.client.AwaitAnswer(c.ctx, sent, args.From, time.Duration(args.WaitSeconds)*time.Second)
	c.settles = append(c.settles, settle)
	if err != nil { // an error would have the agent send it again
		waited = api.Waited{Reason: err.Error()}
	}
	return textResult(func(page render.Page) {
		page.Sent(sent)
		page.Waited(waited)
	}), nil
}

type inboxArgs struct {
	Session     string `json:"sessionId,omitempty"`
	ID          string `json:"id,omitempty" jsonschema:"One message, whole"`
	UnreadOnly  bool   `json:"unreadOnly,omitempty"`
	WaitSeconds int    `json:"waitSeconds,omitempty"`
}

// receivedMail is the result of get_messages. Its notice starts with the
// marker, by which the node finds these messages in the caller's transcript.
type receivedMail struct {
	Notice   string     `json:"notice"`
	Messages []api.Mail `json:"messages"`
	Sent     []sentMail `json:"sent,omitempty"`
	Omitted  string     `json:"omitted,omitempty"`
}

type sentMail struct {
	ID    string         `json:"id"`
	To    string         `json:"to"`
	State model.Delivery `json:"state"`
}

func getMessages(c *toolCall, args inboxArgs) (*mcp.CallToolResult, error) {
	const sentShown = 10
	if err := checkSeconds(args.WaitSeconds); err != nil {
		return nil, err
	}
	wanted := api.InboxArgs{Session: args.Session, ID: args.ID, Unread: args.UnreadOnly, WaitSeconds: args.WaitSeconds}
	wanted.Room = maxResult / 2
	received, err := fetch(c, api.Inbox, wanted)
	if err != nil {
		return nil, err
	}
	result := receivedMail{Notice: api.MailNotice, Messages: received.Messages}
	if received.LeftOut > 0 {
		result.Omitted = strconv.Itoa(received.LeftOut) + " more; call again with unreadOnly or an id, or see `agentsync inbox`"
	}
	// What was received must not be lost to a failure of this call.
	sent, _ := client.Call(c.ctx, c.client, api.Inbox, api.InboxArgs{Session: args.Session, Sent: true})
	for _, m := range sent.Messages[max(len(sent.Messages)-sentShown, 0):] {
		result.Sent = append(result.Sent, sentMail{m.ID, m.To, m.State})
	}
	return jsonResult(result)
}
