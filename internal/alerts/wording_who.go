package alerts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentsync/internal/model"
	"agentsync/internal/text"
)

// Who names a side in full: the person, the agent, where it works and what at.
func (r Reader) Who(side model.Side) string {
	if side.IsTarget() {
		return r.ref(side)
	}
	if strings.HasPrefix(side.Sessions[0], model.PersonPrefix) {
		return r.brief(side)
	}
	return r.owner(side) + "'s " + r.agents(side) + r.aside(side, nil)
}

// whose names a side's work, as in "ann's (AGENT:ID, branch tax)".
func (r Reader) whose(side model.Side) string {
	if side.IsTarget() {
		return r.ref(side)
	}
	return r.owner(side) + "'s" + r.aside(side, []string{r.agents(side)})
}

func (r Reader) owner(side model.Side) string {
	return r.name(cmp.Or(r.Sessions[side.Sessions[0]].Owner, side.Owner, side.Host, "someone"))
}

// agents gives a side's sessions by refs that can be typed, which begin with their agents' names.
func (r Reader) agents(side model.Side) string {
	if !model.IsSession(side.Sessions[0]) {
		return "checkout"
	}
	return text.List(model.Map(side.Sessions, r.shortRef), min(r.size.names, 2))
}

func (r Reader) shortRef(ref string) string {
	return model.ShortRef(ref, slices.Collect(maps.Keys(r.Sessions))...)
}

func (r Reader) aside(side model.Side, details []string) string {
	session := r.Sessions[side.Sessions[0]]
	if side.Host != "" && side.Host != r.Session.Host && r.name(side.Host) != r.owner(side) {
		details = append(details, "on "+r.name(side.Host))
	}
	switch {
	case side.Checkout == r.Session.Checkout:
		details = append(details, "same checkout")
	case side.Branch != "":
		details = append(details, "branch "+r.name(side.Branch))
	}
	if side.Uncommitted && side.Checkout != r.Session.Checkout {
		details = append(details, "uncommitted")
	}
	if side.LeftBehind {
		details = append(details, "ended")
	}
	if about := session.About(); about != "" && (r.Hides == nil || !r.Hides(session)) {
		details = append(details, text.Inline(about, r.size.width/2))
	}
	if len(details) == 0 {
		return ""
	}
	return " (" + strings.Join(details, ", ") + ")"
}

// sideOf is the side that one session has to itself.
func sideOf(s model.Session) model.Side {
	return model.Side{Sessions: []string{s.Ref}, Host: s.Host, Checkout: s.Checkout, Branch: s.Branch}
}

// brief names a side in a few words, as in "ann's AGENT (tax)".
func (r Reader) brief(side model.Side) string {
	agent, rest, _ := strings.Cut(side.Sessions[0], ":")
	if side.IsTarget() || strings.HasPrefix(side.Sessions[0], model.PersonPrefix) {
		return r.name(rest)
	}
	ref := r.ref(side)
	if strings.HasPrefix(ref, agent+":") {
		return r.owner(side) + "'s " + ref
	}
	return fmt.Sprintf("%s's %s (%s)", r.owner(side), agent, ref)
}

// ref is the shortest that a tool takes for a side: its branch, where that can mean nobody else.
func (r Reader) ref(side model.Side) string {
	if side.IsTarget() {
		return r.name(strings.TrimPrefix(side.Sessions[0], model.BranchPrefix))
	}
	branch := side.Branch
	_, err := strconv.Atoi(branch) // a number would be a row
	apart := branch != r.Session.Branch && side.Checkout != r.Session.Checkout
	usable := err != nil && branch != "" && apart && r.name(branch) == branch && len(side.Sessions) == 1
	for ref, other := range r.Sessions {
		usable = usable && (other.Branch != branch || ref == side.Sessions[0] || !other.Live() && other.Checkout == side.Checkout)
	}
	if usable {
		return branch
	}
	return r.shortRef(side.Sessions[0])
}

// others names the other sides of some conflicts.
func (r Reader) others(conflicts []model.Conflict) string {
	others := model.Map(conflicts, func(conflict model.Conflict) model.Side {
		_, theirs := r.sides(conflict)
		return theirs
	})
	others = model.UniqueBy(others, func(side model.Side) string { return side.Sessions[0] })
	return text.List(model.Map(others, r.brief), min(r.size.names, 2))
}

func (r Reader) paths(conflicts []model.Conflict) string {
	paths := model.Map(model.ByFile(conflicts), func(onFile []model.Conflict) string { return onFile[0].Path })
	return r.names(paths)
}

// name makes a path, symbol or branch safe within a sentence: someone else chose it.
func (r Reader) name(s string) string { return text.Name(s, r.size.width) }

func (r Reader) names(all []string) string {
	safe := slices.Clone(all)
	for i := range safe[:min(len(safe), r.size.names)] {
		safe[i] = r.name(safe[i])
	}
	return text.List(safe, r.size.names)
}
