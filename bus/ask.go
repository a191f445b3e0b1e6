package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"agentsync/bus/protocol"
	"agentsync/bus/seal"
	"agentsync/internal/model"
	"agentsync/internal/text"
)

const (
	// askTimeout leaves time for a model to write a summary. An asker's context may end sooner.
	askTimeout    = time.Minute
	maxAnswer     = 64 << 20
	answersAtOnce = 8
)

// ErrNoAnswer means that the time for a question ran out, or the connection ended.
var ErrNoAnswer = errors.New("it did not answer")

// peerMessage is a question, or the answer with the same ID. An answer's
// content is the object of that name in its writer's bucket.
type peerMessage struct {
	Protocol int             `json:"protocol"`
	ID       string          `json:"id"`
	To       string          `json:"to"` // a writer
	From     string          `json:"from"`
	Question json.RawMessage `json:"question,omitempty"`
	Digest   string          `json:"digest,omitempty"` // SHA-256 of the content
	Error    string          `json:"error,omitempty"`

	// In a sealed dialogue these take the place of Question and Error, and the content is a box under Keys.
	SealedQuestion *seal.Box `json:"sealed_question,omitempty"`
	SealedError    *seal.Box `json:"sealed_error,omitempty"`
	Keys           []string  `json:"keys,omitempty"`
}

// place ties a box to one message of one dialogue.
func (m peerMessage) place() string { return strings.Join([]string{"peer", m.ID, m.From, m.To}, " ") }

// The labels of a dialogue's boxes.
const (
	labelQuestion = "question"
	labelContent  = "content"
	labelError    = "error"
)

// Asker is what the host behind a question has proved. The zero value is any member of the hub.
type Asker struct {
	Writer   string   // its host has signed the question
	Projects []string // the sealed projects whose member it is; a fork has the roster of its original
	Own      bool     // it is one of this person's own hosts
}

type askerKey struct{}

// AskerOf tells RelayOptions.Answer who asks.
func AskerOf(ctx context.Context) Asker {
	asker, _ := ctx.Value(askerKey{}).(Asker)
	return asker
}

// AskIn puts a question about a project, in JSON, to another node that is online. Both question
// and answer are sealed if the project is, or if that node gives this one more than the team.
func (r *Relay) AskIn(ctx context.Context, project, writer string, question []byte) ([]byte, error) {
	view := r.Rosters()
	audience := view.Team(project)
	if id, _ := r.personal.Load(writer); id != nil && view.Personal[id.(string)] != nil {
		audience = view.Within(view.Personal[id.(string)], project)
	}
	if !audience.Writable() {
		return nil, errors.New("the project is sealed, and this host has no key to ask with")
	}
	e, err := r.connected()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	defer context.AfterFunc(e.ctx, cancel)()
	message := peerMessage{ID: text.NewID(), To: writer, From: e.local.Writer(), Question: question}
	if len(audience) > 0 {
		box, err := audience.Seal(message.place(), labelQuestion, question)
		if err != nil {
			return nil, err
		}
		message.Question, message.SealedQuestion = nil, &box
	}
	answers := make(chan peerMessage, 1)
	e.asked.Store(writer+message.ID, answers)
	defer e.asked.Delete(writer + message.ID)
	if err := e.tell(message); err != nil {
		return nil, err
	}
	select {
	case answer := <-answers:
		return e.read(ctx, audience, answer)
	case <-ctx.Done():
		return nil, ErrNoAnswer
	}
}

// read takes an answer's content only in the form in which the question went.
func (e *exchange) read(ctx context.Context, audience seal.Audience, answer peerMessage) ([]byte, error) {
	if err := protocol.CheckVersion("this host", "that host", answer.Protocol); err != nil {
		return nil, err
	}
	if answer.SealedError != nil {
		reason, err := audience.Open(answer.place(), labelError, *answer.SealedError)
		if err != nil {
			return nil, fmt.Errorf("its answer was %w", err)
		}
		answer.Error = string(reason)
	}
	if answer.Error != "" {
		return nil, errors.New(text.Line(answer.Error, 300))
	}
	content, err := e.collect(ctx, answer)
	if err != nil || len(audience) == 0 {
		return content, err
	}
	if content, err = audience.Open(answer.place(), labelContent, seal.Box{Keys: answer.Keys, Data: content}); err != nil {
		return nil, fmt.Errorf("its answer was %w", err)
	}
	return content, nil
}

func (e *exchange) collect(ctx context.Context, answer peerMessage) ([]byte, error) {
	var content []byte
	err := untilSpread(ctx, func() error {
		bucket, err := e.hub.js.ObjectStore(ctx, protocol.AnswerBucket(model.OriginOf(answer.From)).Bucket)
		if err != nil {
			return err
		}
		if info, err := bucket.GetInfo(ctx, answer.ID); err != nil {
			return err
		} else if info.Size > maxAnswer {
			return errors.New("its answer is too large")
		}
		content, err = bucket.GetBytes(ctx, answer.ID)
		return err
	})
	if err == nil && text.Digest(content) != answer.Digest {
		return nil, errors.New("its answer was changed on the hub")
	}
	return content, e.hub.explainIfLimit(err)
}

func (e *exchange) tell(message peerMessage) error {
	message.From, message.Protocol = e.local.Writer(), protocol.Version
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	signed, err := e.local.key.Sign(protocol.PeerSubject(model.OriginOf(message.To), e.local.Origin()), body)
	if err != nil {
		return err
	}
	return e.hub.conn.PublishMsg(signed)
}

// startListening takes questions and answers for as long as the exchange lasts.
func (e *exchange) startListening() error {
	inbox, err := e.hub.conn.SubscribeSync(protocol.PeerSubject(e.local.Origin(), "*"))
	if err == nil {
		e.spawn(func() error { return e.listen(inbox) })
	}
	return err
}

func (e *exchange) listen(inbox *nats.Subscription) error {
	defer func() { _ = inbox.Unsubscribe() }() // fails only if the connection has ended
	for turns := make(chan struct{}, answersAtOnce); ; {
		raw, err := inbox.NextMsgWithContext(e.ctx)
		if errors.Is(err, nats.ErrSlowConsumer) {
			continue
		} else if err != nil {
			return err
		}
		var message peerMessage
		signer, err := protocol.Signer(raw.Header, raw.Data)
		if err != nil || json.Unmarshal(raw.Data, &message) != nil || message.To != e.local.Writer() ||
			model.OriginOf(message.From) != signer {
			continue
		}
		if answers, awaited := e.asked.LoadAndDelete(message.From + message.ID); awaited {
			answers.(chan peerMessage) <- message
		} else if (message.Question != nil || message.SealedQuestion != nil) && text.IsHash(message.ID) {
			select {
			case turns <- struct{}{}:
				e.spawn(func() error {
					defer func() { <-turns }()
					return e.answer(message, raw.Header.Get(protocol.HeaderKey))
				})
			default:
				_ = e.tell(peerMessage{ID: message.ID, To: message.From, Error: "it is busy with other requests; try again"})
			}
		}
	}
}

// identify opens a sealed question, if the key that signed it is a member's in each roster that it names.
func (e *exchange) identify(question peerMessage, key string) (asker Asker, audience seal.Audience, asked []byte, err error) {
	view, named := e.Rosters(), question.SealedQuestion.Rosters()
	isNamed := func(access *seal.Access) bool { return access.Writable() && slices.Contains(named, access.Roster.ID()) }
	if isNamed(view.Own) {
		asker.Own, audience = true, seal.Audience{view.Own}
	}
	for project, access := range view.Projects {
		if !isNamed(access) {
			continue
		}
		if len(asker.Projects) == 0 {
			audience = append(audience, access)
		}
		if access.Roster.ID() == audience[len(audience)-1].Roster.ID() {
			asker.Projects = append(asker.Projects, project)
		}
	}
	asked, err = audience.Open(question.place(), labelQuestion, *question.SealedQuestion)
	if err != nil || !audience.Includes(key) {
		return Asker{}, nil, nil, errors.New("its roster does not admit this host")
	}
	return asker, audience, asked, nil
}

func (e *exchange) answer(question peerMessage, key string) (err error) {
	ctx, cancel := context.WithTimeout(e.ctx, askTimeout)
	defer cancel()
	reply := peerMessage{ID: question.ID, To: question.From, From: e.local.Writer()}
	var asker Asker
	var audience seal.Audience
	asked := []byte(question.Question)
	err = protocol.CheckVersion("that host", "this host", question.Protocol)
	if err == nil && question.SealedQuestion != nil {
		if err = e.rosters.refresh(ctx); err == nil {
			asker, audience, asked, err = e.identify(question, key)
		}
	}
	var content []byte
	if err == nil {
		asker.Writer = question.From
		content, err = e.options.Answer(context.WithValue(ctx, askerKey{}, asker), asked)
	}
	if err == nil && len(audience) > 0 {
		var box seal.Box
		box, err = audience.Seal(reply.place(), labelContent, content)
		content, reply.Keys = box.Data, box.Keys
	}
	if err == nil {
		err = e.hub.explainIfLimit(e.deposit(ctx, question.ID, content))
	}
	switch {
	case err == nil:
		reply.Digest = text.Digest(content)
	case len(audience) == 0:
		reply.Error = err.Error()
	default: // the reason may name a path
		box, err := audience.Seal(reply.place(), labelError, []byte(err.Error()))
		if err != nil {
			return err
		}
		reply.SealedError = &box
	}
	return e.tell(reply)
}

func (e *exchange) deposit(ctx context.Context, name string, content []byte) error {
	if len(content) > maxAnswer {
		return fmt.Errorf("the answer takes %d MB, and the limit is %d", len(content)>>20, maxAnswer>>20)
	}
	config := protocol.AnswerBucket(e.local.Origin())
	bucket, err := e.hub.js.ObjectStore(ctx, config.Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = e.hub.createBucket(ctx, config)
	}
	if err != nil {
		return err
	}
	const usualChunk = 128 << 10
	meta := jetstream.ObjectMeta{Name: name, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(usualChunk, e.hub.room()))}}
	return untilSpread(ctx, func() error {
		_, err := bucket.Put(ctx, meta, bytes.NewReader(content))
		return err
	})
}

// untilSpread tries again for a moment while a new bucket is not yet known to every server of a cluster.
func untilSpread(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(3 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		unknown := errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrBucketNotFound) ||
			errors.Is(err, jetstream.ErrNoStreamResponse)
		if !unknown || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
