package mail

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/kv"
)

const (
	// confirmWithin is how long a result may take to show up before its session's own model.
	confirmWithin   = 10 * time.Minute
	mostUnconfirmed = 16
	// An agent is given writtenWithin to put a result in its transcript, and the node readWithin to find it.
	writtenWithin, readWithin = 400 * time.Millisecond, time.Second
	// printingWithin is how long a command that has printed mail is given to end.
	printingWithin = 5 * time.Second
)

// unconfirmed is a delivery whose result may have gone to a subagent, a script, a pipe or a background job.
type unconfirmed struct {
	*Delivery
	sent    time.Time
	printed bool // by a command
}

// DeliverResult is Deliver for the result of a tool or a command. If that may miss the session's
// own model, nothing is recorded until Confirm finds there what the delivery expects.
func (s *Service) DeliverResult(c *service.Call, ref string, timeout time.Duration) *Delivery {
	s.awaitTranscript(c.Ctx, ref)
	delivery := s.Deliver(c, ref, timeout)
	if delivery == nil || !s.deps.Sessions.MayForward(c, ref) {
		return delivery
	}
	c.OnAck = func(passedOn bool) {
		defer delivery.finish(false)
		if passedOn && len(delivery.expected) > 0 {
			s.mu.Lock()
			defer s.mu.Unlock()
			all := s.unconfirmed[ref]
			s.unconfirmed[ref] = append(all[max(len(all)-mostUnconfirmed+1, 0):], unconfirmed{delivery, time.Now(), !c.ViaMCP()})
		}
	}
	return delivery
}

// awaitTranscript lets a session's transcript confirm its last result, which the next would otherwise repeat.
func (s *Service) awaitTranscript(ctx context.Context, ref string) {
	s.mu.Lock()
	all := slices.Clone(s.unconfirmed[ref])
	s.mu.Unlock()
	if len(all) == 0 {
		return
	}
	time.Sleep(time.Until(all[len(all)-1].sent.Add(writtenWithin)))
	ctx, cancel := context.WithTimeout(ctx, readWithin)
	defer cancel()
	_ = s.deps.Sessions.ReadTranscripts(ctx) // at worst, the result is repeated
}

// Expect adds words that show the delivery's arrival, when they are seen with all others that it expects.
func (d *Delivery) Expect(words string) {
	if d != nil && words != "" {
		d.expected = append(d.expected, unencoded(words))
	}
}

func (d *Delivery) expectMessages() {
	if d != nil {
		for _, m := range d.messages {
			d.expected = append(d.expected, signsOf(m)...)
		}
	}
}

// reportTo is Report for the messages' recipient. A command's output gets the notice
// before the first unread one, since a transcript's reader keeps a result only from the marker on.
func reportTo(c *service.Call, all []kv.Mail) []api.Mail {
	mail := Report(all)
	if i := slices.IndexFunc(all, isUnread); i >= 0 && c.Caller != "" && !c.ViaMCP() {
		mail[i].Notice = api.MailNotice
	}
	return mail
}

// signsOf has both ends of a message's text besides its id, since a report may name the id alone, and a pipe cut the text short.
func signsOf(m model.Message) []string {
	words := unencoded(m.Text)
	end := min(len(words), 60)
	return []string{unencoded(m.ID), words[:end], words[len(words)-end:]}
}

var (
	escaped = regexp.MustCompile(`\\+u[0-9a-fA-F]{4}`)
	// encoding matches what JSON and HTML write in more than one way.
	encoding = regexp.MustCompile(`\\+[nrt]|&[a-z]+;|[^\pL\pN]|[\x{10000}-\x{10FFFF}]`)
)

// unencoded leaves a text's letters and digits.
func unencoded(text string) string {
	text = escaped.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseInt(escape[len(escape)-4:], 16, 32) // the pattern lets only hex digits through
		return string(rune(code))
	})
	return encoding.ReplaceAllString(text, "")
}

func holdsAll(text string, signs []string) bool {
	return !slices.ContainsFunc(signs, func(words string) bool { return !strings.Contains(text, words) })
}

// Confirm completes the unconfirmed deliveries that show in a text which a session's own model got. It returns their messages' ids.
func (s *Service) Confirm(ref, text string) (ids []string) {
	for _, shown := range s.shownIn(ref, text) {
		s.mu.Lock()
		i := slices.Index(s.unconfirmed[ref], shown)
		if i >= 0 {
			s.unconfirmed[ref] = slices.Delete(s.unconfirmed[ref], i, i+1)
		}
		s.mu.Unlock()
		if i >= 0 {
			shown.record()
			ids = append(ids, shown.Messages()...)
		}
	}
	return ids
}

// IsPrinting reports whether a command that has just printed a session's mail may still show it to the model.
func (s *Service) IsPrinting(ref string) bool {
	s.mu.Lock()
	printed := slices.ContainsFunc(s.unconfirmed[ref], func(u unconfirmed) bool { return u.printed && time.Since(u.sent) < printingWithin })
	s.mu.Unlock()
	return printed && s.deps.Sessions.RunsCommand(ref)
}

// Shows reports whether a text holds an unconfirmed delivery to a session.
func (s *Service) Shows(ref, text string) bool { return len(s.shownIn(ref, text)) > 0 }

func (s *Service) shownIn(ref, text string) []unconfirmed {
	s.mu.Lock()
	all := slices.Clone(s.unconfirmed[ref])
	s.mu.Unlock()
	if len(all) == 0 {
		return nil
	}
	text = unencoded(text)
	return slices.DeleteFunc(all, func(u unconfirmed) bool { return !holdsAll(text, u.expected) })
}
