package checkouts

import (
	"slices"

	"agentsync/conflicts"
	"agentsync/internal/model"
	"agentsync/kv"
)

// Published returns a project's checkouts on every host, with their changes. It leaves out what a wiped node
// published: a checkout whose writer is away, while one that is present has the same host and folder.
func (s *Service) Published(project string, online map[string]bool) (published []conflicts.Checkout) {
	type source struct{ origin, epoch, checkout string }
	changes := map[source][]model.Change{}
	all := kv.Checkouts.All(s.env.View, project)
	kv.Changes.EachWhere(s.env.View, project, canConflict(all), func(item kv.Item[model.Change]) {
		from := source{item.Fact.Origin, item.Fact.Epoch, item.Value.Checkout}
		changes[from] = append(changes[from], item.Value)
	})
	for _, item := range all {
		replaces := func(other kv.Item[model.Checkout]) bool {
			sameHost := other.Fact.Host == item.Fact.Host && other.Fact.Owner == item.Fact.Owner
			return sameHost && other.Value.Dir == item.Value.Dir && online[other.Fact.Writer()]
		}
		if online[item.Fact.Writer()] || !slices.ContainsFunc(all, replaces) {
			own := changes[source{item.Fact.Origin, item.Fact.Epoch, item.Value.ID}]
			published = append(published, conflicts.Checkout{
				Checkout: item.Value, Host: item.Fact.Host, Owner: item.Fact.Owner, Changes: own,
			})
		}
	}
	return published
}

// canConflict sets aside work that no session is known to have undone. That
// matters only in a folder that two nodes see, of which the other may know.
func canConflict(checkouts []kv.Item[model.Checkout]) func(model.Change) bool {
	seen, seenTwice := map[string]bool{}, false
	for i := range checkouts {
		volume := checkouts[i].Value.Volume
		seenTwice = seenTwice || seen[volume]
		seen[volume] = volume != ""
	}
	return func(change model.Change) bool {
		hasAuthor := func(loss model.Loss) bool { return loss.By != "" }
		return len(change.Runs) > 0 || seenTwice || slices.ContainsFunc(change.Lost, hasAuthor)
	}
}
