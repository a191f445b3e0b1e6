package handoff

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentsync/adapters"
	"agentsync/internal/api"
	"agentsync/internal/model"
	"agentsync/internal/service"
	"agentsync/internal/text"
	"agentsync/kv"
)

// failureKept is how long a failed run answers for an unchanged session, so
// that an agent that asks in a loop does not use up the day's cap.
const failureKept = time.Minute

// programSaid comes before a program's own words in an error.
const programSaid = ", saying "

// run is one run of a model, shared by all who ask meanwhile.
type run struct {
	covers string
	done   chan struct{}
	// These are set, under Summaries.mu, before done is closed.
	ended time.Time
	err   error
}

func today() string { return time.Now().Format(time.DateOnly) }

// Quota says how many times a model was run today.
func (s *Summaries) Quota(*service.Call, api.None) (api.SummaryQuota, error) {
	used, _ := s.runsByDay.Get(today())
	return api.SummaryQuota{Enabled: s.env.Config.Summaries.Enabled, Used: used, Cap: s.env.Config.Summaries.DailyCap}, nil
}

// fresh has a model bring a local session's summary up to date. If none can, the summary says why.
func (s *Summaries) fresh(ctx context.Context, session model.Session) (model.Summary, error) {
	extracted, err := s.extract(ctx, session)
	if err != nil {
		return extracted, err
	}
	if known, _ := s.published(session); known.ByModel && !known.Stale {
		return known, nil
	}
	started, err := s.startRun(session, extracted)
	if started != nil {
		select {
		case <-started.done:
			err = started.err
		case <-ctx.Done():
			return model.Summary{}, ctx.Err()
		}
	}
	if err != nil {
		extracted.Why = err.Error()
		return extracted, nil
	}
	written, _ := s.published(session)
	return written, nil
}

// startRun returns the run to wait for, or nil if one has just done the work.
func (s *Summaries) startRun(session model.Session, extracted model.Summary) (*run, error) {
	command, preamble, err := s.summariser(session)
	if err != nil {
		return nil, err
	}
	if extracted.Rounds == 0 || session.ProjectID == "" {
		return nil, errors.New("the session has no round in any project yet")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier, _ := s.published(session)
	used, _ := s.runsByDay.Get(today())
	last, dailyCap := s.runs[session.Ref], s.env.Config.Summaries.DailyCap
	switch {
	case earlier.ByModel && earlier.Covers == extracted.Covers:
		return nil, nil
	case last != nil && (last.ended.IsZero() || last.covers == extracted.Covers && time.Since(last.ended) < failureKept):
		return last, nil
	case used >= dailyCap:
		return nil, fmt.Errorf("the daily cap of %s is reached (summaries.daily_cap)", text.Count(int(dailyCap), "model run"))
	}
	s.env.Report(s.runsByDay.Set(today(), used+1))
	started := &run{covers: extracted.Covers, done: make(chan struct{})}
	s.runs[session.Ref] = started
	// The run belongs to the service, so that a client who gives up does not waste it.
	s.workers.Go(func() {
		written, err := s.write(session, earlier, command, preamble)
		s.finishRun(started, session, written, err)
	})
	return started, nil
}

func (s *Summaries) finishRun(r *run, session model.Session, written model.Summary, err error) {
	defer close(r.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	r.ended, r.err = time.Now(), err
	if err == nil {
		r.err = s.env.Bus.Publish(session.ProjectID, kv.Summaries.Put(written))
		delete(s.runs, session.Ref)
	}
}

// summariser returns the command for a session, and what its input must start
// with. Unless the user names one it is the session's own agent, whose vendor
// has seen the conversation already.
func (s *Summaries) summariser(session model.Session) (command []string, preamble string, err error) {
	settings := s.env.Config.Summaries
	if !settings.Enabled {
		return nil, "", errors.New("model-written summaries are turned off (summaries.enabled)")
	}
	command, preamble = settings.Command, SummaryInstructions+"\n\n"
	if len(command) == 0 {
		agent := s.deps.Sessions.AgentOf(session.Ref)
		_, runnable := agent.ProgramVars() // or else another account would get the transcript
		if own, ok := agent.Adapter.(adapters.Summariser); ok && runnable {
			command, preamble = own.Summarise(SummaryInstructions), ""
		}
	}
	if len(command) == 0 {
		return nil, "", fmt.Errorf("%s has no command that writes a summary; summaries.command can name one", session.Agent)
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return nil, "", fmt.Errorf("the program %s was not found", command[0])
	}
	return command, preamble, nil
}

func (s *Summaries) write(session model.Session, earlier model.Summary, command []string, preamble string) (model.Summary, error) {
	rounds, err := s.deps.Sessions.Rounds(s.workers.Ctx, session)
	if err != nil {
		return earlier, err
	}
	request, timeout := NewSummaryRequest(rounds, earlier), s.env.Config.Summaries.Timeout.Duration
	ctx, cancel := context.WithTimeout(s.workers.Ctx, timeout)
	defer cancel()
	var stdout, stderr boundedBuffer
	cmd := s.deps.Sessions.AgentCommand(ctx, session.Ref, command)
	cmd.Env = append(cmd.Env, "AGENTSYNC_NO_HOOKS=1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(preamble+request.Input), &stdout, &stderr
	switch err := cmd.Run(); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return earlier, fmt.Errorf("%s timed out after %s (summaries.timeout)", command[0], timeout)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		said := text.Inline(string(stderr)+string(stdout), 200)
		return earlier, fmt.Errorf("%s failed: %w%s%s", filepath.Base(command[0]), err, programSaid, said)
	}
	return request.Complete(ExtractSummary(session, rounds), string(stdout))
}

// boundedBuffer keeps the start of what a program prints.
type boundedBuffer []byte

func (b *boundedBuffer) Write(p []byte) (int, error) {
	const limit = 256 << 10
	*b = append(*b, p[:min(len(p), limit-len(*b))]...)
	return len(p), nil
}
