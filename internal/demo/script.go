package demo

import (
	"agentsync/adapters"
	"agentsync/internal/render"
)

func (d *demo) play() {
	cast := Cast()
	var first, second *Actor
	d.do(func() (err error) { first, err = d.ann.Actor(cast[0].Name, d.ann.dir); return err })
	d.do(func() (err error) { second, err = d.bob.Actor(cast[1].Name, d.bob.dir); return err })
	if d.err != nil {
		return
	}
	d.page.Printf("Two hosts that share their code through a hub, in a temporary folder. The sessions are scripted; the rest is real.")
	const line, theirs, mine = "sum += item.Price", "sum += item.Price * item.Qty", "sum += Discount(item.Price, 10)"

	d.narrate("1. On ann's host, %s changes a line of Cart.Total, and does not commit.", cast[0].Title)
	d.act(func() (string, error) { return first.Prompt(d.ctx, "Count quantities") })
	d.act(func() (string, error) { return first.Edit(d.ctx, "cart.go", line, theirs) })
	d.act(func() (string, error) { return first.Reply(d.ctx, "Total counts quantities now. It has no test yet.") })
	d.await(d.bob, "Cart.Total", "changes")
	d.await(d.bob, theirs, "diff", "quantities")
	d.command(d.bob, "changes")

	d.narrate("2. On bob's, %s sets out to change the same line. Its hook tells it:", cast[1].Title)
	d.act(func() (string, error) { return second.Prompt(d.ctx, "Take 10% off") })
	d.act(func() (string, error) { return second.Edit(d.ctx, "cart.go", line, mine) })

	d.narrate("3. It puts its line back, takes ann's, and builds on that:")
	d.act(func() (string, error) { return second.Edit(d.ctx, "cart.go", mine, line) })
	d.command(d.bob, "take", "quantities")
	d.do(func() error {
		_, err := second.Edit(d.ctx, "cart.go", "return sum", "return Discount(sum, 10)")
		return err
	})
	d.act(func() (string, error) { return second.Reply(d.ctx, "The total has the discount.") })
	const message = "I have taken your line, and the discount comes after it."
	d.command(d.bob, "send", "--from", "discount", "--to", "quantities", message)

	d.narrate("4. The other session hears at its next step:")
	d.await(d.ann, message, "inbox")
	d.await(d.ann, "Discount(sum, 10)", "diff", "discount")
	d.act(func() (string, error) { return first.Prompt(d.ctx, "Where do we stand?") })

	d.narrate("5. Will it all land? It does, with plain git:")
	d.command(d.ann, "try")
	d.land(d.ann, "Count quantities")
	d.land(d.bob, "Take 10% off")
	d.quote(render.Dim, "bob$ git log --format='%an: %s' origin/main")
	d.quote(render.Normal, d.quietly(d.bob, "git", "log", "--format=%an: %s", "origin/main"))

	d.narrate("6. Ann records what she has learnt and leaves. Anyone can go on from the brief:")
	d.quietly(d.ann, "agentsync", "context", "--session", first.Ref, "--decision", "Prices stay in whole cents")
	d.quietly(d.ann, "agentsync", "context", "--session", first.Ref, "--dead-end", "Rounding each line drifts from the invoice")
	d.act(func() (string, error) { return first.Hook(d.ctx, adapters.HookEvent{Phase: adapters.PhaseEnd}) })
	d.await(d.bob, "invoice", "brief", "quantities")
	d.command(d.bob, "brief", "quantities", "--budget", "tiny")

	d.narrate("`agentsync install` sets this up for your own agents.")
}

func (d *demo) land(s seat, subject string) {
	d.quietly(s, "git", "commit", "--all", "--message", subject)
	d.quietly(s, "git", "pull", "--rebase", "origin", "main")
	d.quietly(s, "git", "push", "origin", "HEAD:main")
}

// leaveAConflict gives the dashboard something to show, now that all the work has landed.
func (d *demo) leaveAConflict() {
	const line = "sum += item.Price * item.Qty"
	d.quietly(d.ann, "git", "pull", "--ff-only", "origin", "main")
	for i, work := range []struct {
		seat
		prompt, line string
	}{
		{d.ann, "Round each line to ten cents", "sum += item.Price * item.Qty / 10 * 10"},
		{d.bob, "Discount each item", "sum += Discount(item.Price, 10) * item.Qty"},
	} {
		d.do(func() error {
			actor, err := work.Actor(Cast()[i].Name, work.dir)
			if err != nil {
				return err
			}
			if _, err := actor.Prompt(d.ctx, work.prompt); err != nil {
				return err
			}
			_, err = actor.Edit(d.ctx, "cart.go", line, work.line)
			return err
		})
	}
	d.await(d.bob, "merge", "conflicts")
}
