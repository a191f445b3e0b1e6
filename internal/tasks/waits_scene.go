package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentsync/conflicts"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/text"
	"agentsync/kv"
)

// outcome is how a wait stands. One with no reason goes on.
type outcome struct {
	done, timedOut bool
	reason         string
	reply          *kv.Mail

	needs   []string  // the sessions that have to act before it can end
	due     time.Time // when it could end with no change to the view
	unknown error     // why git could not say whether it is over
}

func (o outcome) isOver() bool { return o.reason != "" }

func done(format string, args ...any) outcome {
	return outcome{done: true, reason: fmt.Sprintf(format, args...)}
}

func never(format string, args ...any) outcome { return outcome{reason: fmt.Sprintf(format, args...)} }

// scene is a project at one moment. Each part is read when a wait first needs it, and then serves all.
type scene struct {
	*Waits
	ctx     context.Context
	project string
	now     time.Time

	sessions func() map[string]model.Session
	tasks    func() map[string]api.Task // by id
	leases   func() []conflicts.Lease
	replies  func() map[string][]kv.Mail // by the id that they answer
	waits    func() waitGraph
	outcomes map[question]outcome
}

// question is all of a wait that decides how it stands.
type question struct {
	kind                           model.WaitKind
	session, subject, name, commit string
}

func (s *Waits) newScene(ctx context.Context, project string) *scene {
	sc := &scene{Waits: s, ctx: ctx, project: project, now: time.Now(), outcomes: map[question]outcome{}}
	sc.sessions = sync.OnceValue(func() map[string]model.Session { return s.env.Roster(project, sc.now) })
	sc.leases = sync.OnceValue(func() []conflicts.Lease { return s.deps.Claims.Leases(project) })
	sc.waits = sync.OnceValue(sc.readWaits)
	sc.tasks = sync.OnceValue(func() map[string]api.Task {
		return model.KeyBy(s.deps.Tasks.Standing(project), func(task api.Task) string { return task.ID })
	})
	sc.replies = sync.OnceValue(func() map[string][]kv.Mail {
		replies := s.env.View.Mail(project, func(m model.Message) bool { return m.ReplyTo != "" })
		return model.GroupBy(replies, func(m kv.Mail) string { return m.Value.ReplyTo })
	})
	return sc
}

// judge says whether a wait is over: by its subject, by a deadlock, or by its time.
func (sc *scene) judge(wait model.Wait) outcome {
	result := sc.look(wait)
	if result.isOver() {
		return result
	}
	if reason := sc.deadlock(wait, result.needs); reason != "" {
		return never("%s", reason)
	}
	if !wait.Until.IsZero() && !sc.now.Before(wait.Until) {
		reason := "timed out waiting for " + sc.env.View.DescribeWait(sc.project, wait)
		if result.unknown != nil {
			reason += "; whether it has happened is not known: " + result.unknown.Error()
		}
		return outcome{timedOut: true, reason: reason}
	}
	return result
}

func (sc *scene) look(wait model.Wait) outcome {
	q := question{wait.Kind, wait.Session, wait.Subject, wait.Name, wait.Commit}
	result, known := sc.outcomes[q]
	if known {
		return result
	}
	switch wait.Kind {
	case model.WaitTask:
		result = sc.taskDone(wait.Subject)
	case model.WaitReady:
		result = sc.taskReady()
	case model.WaitIdle:
		result = sc.idle(wait.Subject)
	case model.WaitLanded:
		result = sc.landed(wait)
	case model.WaitFree:
		result = sc.free(wait)
	case model.WaitReply:
		result = sc.replied(strings.Split(wait.Subject, ","))
	}
	sc.outcomes[q] = result
	return result
}

func (sc *scene) taskDone(id string) outcome {
	task, known := sc.tasks()[id]
	switch {
	case !known:
		return never("the task is gone: it was removed")
	case task.Done:
		return done("the task %s is done", text.Inline(task.Name, 60))
	}
	var result outcome
	seen := map[string]bool{}
	for pending := []api.Task{task}; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		if next.Holder != "" {
			result.needs = append(result.needs, next.Holder)
		} else if !next.Queued && len(next.Sessions) == 1 {
			result.needs = append(result.needs, next.Sessions[0])
		}
		for _, earlierID := range next.WaitsOnIDs {
			earlier := sc.tasks()[earlierID]
			if earlier.ID == id { // two hosts each added a half of it
				return never("the tasks %s and %s come after each other", text.Inline(task.Name, 60), text.Inline(next.Name, 60))
			}
			if !seen[earlier.ID] {
				seen[earlier.ID] = true
				pending = append(pending, earlier)
			}
		}
	}
	return result
}

func (sc *scene) taskReady() outcome {
	left, holders := 0, []string{}
	for _, task := range sc.tasks() {
		if task.Ready {
			return done("a task is ready, and next_task takes it")
		}
		if task.Queued && !task.Done {
			left++
		}
		if task.Holder != "" {
			holders = model.Union(holders, task.Holder)
		}
	}
	switch {
	case left == 0:
		return never("the queue is empty")
	case len(holders) == 1: // with more, any one of them could end the wait
		return outcome{needs: holders}
	}
	return outcome{}
}

func (sc *scene) idle(ref string) outcome {
	session, known := sc.sessions()[ref]
	switch {
	case !known || session.State == model.StateEnded:
		return never("the session %s has ended", ref)
	case session.State != model.StateIdle || session.Waiting:
		return outcome{needs: []string{ref}}
	case session.Limited(sc.now):
		return done("%s is idle, stopped by a usage limit", ref)
	}
	return done("%s is idle", ref)
}

func (sc *scene) free(wait model.Wait) (result outcome) {
	for _, lease := range sc.leases() {
		if lease.Holder != wait.Session && conflicts.Clash(lease.Patterns, []string{wait.Name}) {
			result.needs = append(result.needs, lease.Holder)
			result.due = model.Later(result.due, lease.Expires)
		}
	}
	if len(result.needs) == 0 {
		return done("nobody else claims %s", text.Inline(wait.Name, 100))
	}
	return result
}

// replied takes the first answer to any of some messages.
func (sc *scene) replied(ids []string) outcome {
	var asked, gone []string
	for _, id := range ids {
		question, kept := kv.Messages.Get(sc.env.View, sc.project, id)
		isAnswer := func(m kv.Mail) bool { return m.Value.To == question.Value.From && !sc.deps.Mail.IsHeld(m) }
		if i := slices.IndexFunc(sc.replies()[id], isAnswer); i >= 0 {
			result := done("%s has answered", sc.replies()[id][i].Value.From)
			result.reply = &sc.replies()[id][i]
			return result
		}
		to := question.Value.To
		next := sc.sessions()[to].ReplacedBy // it has the question now
		switch session, known := sc.sessions()[cmp.Or(next, to)]; {
		case !kept:
			return never("the message %s is gone", id)
		case len(sc.replies()[id]) > 0: // an answer that waits for approval
			return outcome{}
		case model.IsSession(to) && (!known && next == "" || session.State == model.StateEnded):
			gone = append(gone, to)
		default:
			asked = append(asked, cmp.Or(next, to))
		}
	}
	switch len(asked) {
	case 0:
		return never("the session %s has ended without answering", text.List(gone, 3))
	case 1:
		return outcome{needs: asked}
	}
	return outcome{}
}
