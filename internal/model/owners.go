package model

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Owners is the one answer to "is that host my person's?". Every fact passes Localise on its way into a
// view, after which an owner's name equals Name exactly if the answer is yes. So rules just compare names.
type Owners struct {
	Name   string   `json:"name"`            // of this host's person
	Origin string   `json:"origin"`          // of this host
	Hosts  []string `json:"hosts,omitempty"` // the origins of the person's other hosts
	// ByName also counts a host for which the built-in hub vouches under Name.
	ByName bool `json:"by_name,omitempty"`
}

// Localise returns a fact with its people named as this host knows them. An own host takes Name, whatever
// its login. A namesake becomes NAME@ and the start of its origin, which is also how it names this host.
func (o Owners) Localise(fact Fact) Fact {
	if fact.Origin == o.Origin {
		return fact
	}
	written := fact.Owner
	switch {
	case slices.Contains(o.Hosts, fact.Origin), o.ByName && fact.Vouched && written == o.Name:
		fact.Owner = o.Name
	case Person(written) == Person(o.Name):
		fact.Owner = qualified(written, fact.Origin)
	}
	if fact.Owner != written {
		fact.Data = renamed(fact.Data, written, fact.Owner)
	}
	if bytes.IndexByte(fact.Data, '@') >= 0 {
		fact.Data = renamed(fact.Data, qualified(o.Name, o.Origin), o.Name)
		for _, origin := range o.Hosts {
			fact.Data = renamed(fact.Data, qualified(o.Name, origin), o.Name)
		}
	}
	return fact
}

func qualified(name, origin string) string { return name + "@" + origin[:min(len(origin), 6)] }

// renamed replaces a person in a fact's data, wherever a whole value is their ref or an owner's name.
// It goes by value and not by kind of fact, so that no kind can be forgotten.
func renamed(data []byte, from, to string) []byte {
	quoted := func(key, value string) []byte {
		encoded, _ := json.Marshal(value) // a string
		return append([]byte(key), encoded...)
	}
	data = bytes.ReplaceAll(data, quoted("", Person(from)), quoted("", Person(to)))
	return bytes.ReplaceAll(data, quoted(`"owner":`, from), quoted(`"owner":`, to))
}
