package overview

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"agentsync/internal/alerts"
	"agentsync/internal/api"
	"agentsync/internal/service"
	"agentsync/internal/tasks"
	"agentsync/kv"
)

const (
	// lag lets the alert that an edit causes go first, and makes one write of a burst.
	lag = 250 * time.Millisecond
	// interest is how long a section is kept after a client last asked for it.
	interest = 15 * time.Minute
)

// MirrorDeps are what the service uses.
type MirrorDeps struct {
	JetStream jetstream.JetStream
	Claims    *tasks.Claims
	Tasks     *tasks.Service
	Alerts    *alerts.Service
}

// Mirror keeps the topics that clients ask for, so a node that nobody watches
// does no work for it. With the listener on it keeps all, since a script does not ask.
type Mirror struct {
	env     *service.Env
	deps    MirrorDeps
	workers *service.Workers
	topics  map[api.Topic]topic
	create  func() error

	mu       sync.Mutex
	sections map[sectionName]*section
}

type sectionName struct {
	topic   api.Topic
	project string
}

// section has a lock of its own, so that a large or slow topic holds up no other.
type section struct {
	sectionName
	mu     sync.Mutex
	stored *kv.TopicWriter
	stamp  string // of the facts that it shows
	asked  time.Time
}

// NewMirror makes the service. The bucket is made when it is first needed.
func NewMirror(env *service.Env, deps MirrorDeps) *Mirror {
	s := &Mirror{env: env, deps: deps, workers: service.NewWorkers(env.Ctx), sections: map[sectionName]*section{}}
	s.topics = s.allTopics()
	s.create = sync.OnceValue(func() error { return kv.CreateViewBucket(env.Ctx, deps.JetStream) })
	return s
}

// Start follows the view.
func (s *Mirror) Start() {
	if s.listening() {
		s.env.Report(s.create())
	}
	s.workers.OnChange(s.env.View, lag, s.refresh)
}

// Close stops the service.
func (s *Mirror) Close() { s.workers.Close() }

func (s *Mirror) listening() bool { return s.env.Config.Node.Listen.IsValid() }

// Sync writes some topics of a project, or of all for "", as they are now. It
// returns the position of each.
func (s *Mirror) Sync(project string, topics []api.Topic) (map[api.Topic]kv.Position, error) {
	projects := []string{project}
	if project == "" {
		projects = s.env.View.Projects()
	}
	positions := map[api.Topic]kv.Position{}
	for _, name := range topics {
		if _, known := s.topics[name]; !known {
			return nil, api.Usagef("the view has no topic %q", name)
		}
		if err := s.create(); err != nil {
			return nil, err
		}
		var total kv.Position
		for _, id := range projects {
			position, err := s.update(s.section(sectionName{name, id}), true)
			if err != nil {
				return nil, err
			}
			total = kv.Position{Revision: max(total.Revision, position.Revision), Entries: total.Entries + position.Entries}
		}
		positions[name] = total
	}
	return positions, nil
}

// refresh brings all that is kept up to date, and so erases what has left the view.
func (s *Mirror) refresh() {
	defer s.workers.Rest(time.Now())
	if s.listening() {
		for _, project := range s.env.View.Projects() {
			for name := range s.topics {
				s.section(sectionName{name, project})
			}
		}
	}
	s.mu.Lock()
	sections := slices.Collect(maps.Values(s.sections))
	s.mu.Unlock()
	for _, section := range sections {
		_, err := s.update(section, false)
		s.env.Report(err)
	}
}

func (s *Mirror) section(name sectionName) *section {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sections[name] == nil {
		s.sections[name] = &section{sectionName: name, stored: kv.NewTopicWriter(s.deps.JetStream, string(name.topic), name.project)}
	}
	return s.sections[name]
}

// update writes a section as it is now, or empties it if nobody wants it any more.
func (s *Mirror) update(section *section, asked bool) (kv.Position, error) {
	section.mu.Lock()
	defer section.mu.Unlock()
	if asked {
		section.asked = time.Now()
	}
	topic := s.topics[section.topic]
	if !s.listening() && time.Since(section.asked) > interest {
		topic = unwanted
	}
	stamp := ""
	if topic.stamp != nil {
		stamp = topic.stamp(section.project)
	}
	if stamp != "" && stamp == section.stamp {
		return section.stored.Position(), nil
	}
	section.stamp = ""
	entries, err := topic.entries(section.project)
	if err != nil {
		return kv.Position{}, err
	}
	tooLarge, err := section.stored.Replace(s.workers.Ctx, entries)
	if err != nil {
		return kv.Position{}, err
	}
	if len(tooLarge) > 0 {
		s.env.Log.Warn("entries are too large for the view's bucket", "keys", tooLarge)
	}
	section.stamp = stamp
	return section.stored.Position(), nil
}
