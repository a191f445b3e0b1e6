package index

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"
)

type sourceKey struct{ agent, path string }

// sourceID stands for a key in memory. For 100,000 transcripts a map by path takes 26 MB, and one by hash 2.4 MB.
type sourceID uint64

var seed = maphash.MakeSeed()

func (k sourceKey) id() sourceID { return sourceID(maphash.Comparable(seed, k)) }

// source is what is known of a source, for whoever has locked it.
type source struct {
	sourceKey
	status
	files []string
}

// status is all that stays in memory of a source that is one file.
type status struct {
	stamp   uint32 // a hash; 0 while the source has to be read
	begun   bool   // a read or a skim, in this run
	oneFile bool
}

func hashStamp(stamp string) uint32 { return uint32(maphash.String(seed, stamp)) }

func (s *status) setStamp(stamp string) {
	s.stamp = 0
	if stamp != "" {
		s.stamp = hashStamp(stamp)
	}
}

func (s *status) hasStamp(stamp string) bool {
	return stamp != "" && s.stamp == hashStamp(stamp)
}

// known holds the sources that the index has or that a scan has met, and a lock for each.
type known struct {
	mu       sync.Mutex
	statuses map[sourceID]status
	files    map[sourceID][]string      // of those that are not one file
	locked   map[sourceID]chan struct{} // closed by unlock
}

func newKnown() *known {
	return &known{statuses: map[sourceID]status{}, files: map[sourceID][]string{}, locked: map[sourceID]chan struct{}{}}
}

// lock waits until nobody else is reading a source, and adds it if it is new.
func (k *known) lock(key sourceKey) *source {
	for {
		s, unlocked := k.tryLock(key)
		if s != nil {
			return s
		}
		<-unlocked
	}
}

// tryLock returns the source, or else what to wait for.
func (k *known) tryLock(key sourceKey) (*source, <-chan struct{}) {
	id := key.id()
	k.mu.Lock()
	defer k.mu.Unlock()
	if unlocked := k.locked[id]; unlocked != nil {
		return nil, unlocked
	}
	s := &source{sourceKey: key, status: k.statuses[id], files: k.files[id]}
	if s.oneFile {
		s.files = []string{key.path}
	}
	k.statuses[id], k.locked[id] = s.status, make(chan struct{})
	return s, nil
}

// unlock keeps what has changed in a source, unless it has been removed.
func (k *known) unlock(s *source) {
	id := s.id()
	k.mu.Lock()
	defer k.mu.Unlock()
	close(k.locked[id])
	delete(k.locked, id)
	delete(k.files, id)
	if _, present := k.statuses[id]; !present {
		return
	}
	s.oneFile = len(s.files) == 1 && s.files[0] == s.path
	k.statuses[id] = s.status
	if !s.oneFile && len(s.files) > 0 {
		k.files[id] = s.files
	}
}

// remove drops a source that the caller has locked.
func (k *known) remove(s *source) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.statuses, s.id())
}

// removeUnread drops a source that went before it gave the index anything, unless it has come back.
func (k *known) removeUnread(id sourceID) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.statuses[id].stamp == 0 && k.locked[id] == nil {
		delete(k.statuses, id)
		delete(k.files, id)
	}
}

func (k *known) has(key sourceKey) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	_, present := k.statuses[key.id()]
	return present
}

// isRead reports whether the index has a source, and nobody is reading it.
func (k *known) isRead(key sourceKey) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.statuses[key.id()].stamp != 0 && k.locked[key.id()] == nil
}

func (k *known) ids() []sourceID {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Keys(k.statuses))
}
