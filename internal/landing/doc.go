// Package landing gets at the work of any checkout of a project, on this host or another,
// as a snapshot. It shows that work, takes it, tries it, and shares this host's where the team may have it.
//
//   - take*.go merge work into the caller's work tree: three-way, all or nothing, and with a
//     journal from which that can be undone. HEAD and the index stay.
//   - try*.go plan trial merges, have package trial run them, and keep what they found.
package landing
