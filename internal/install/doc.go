// Package install wires agentsync into agents' settings, checks that wiring and
// undoes it. What each agent needs is declared by its adapter.
//
//   - settings*.go put a setting into the text of a file and take it out, leaving every other byte as it was.
//   - program.go finds a lasting path to the program. A package manager's folder for one version
//     does not last, so from there the program is copied, and the copy follows each upgrade.
//   - precommit.go is the optional pre-commit hook.
//   - doctor*.go check an installation, and give each fault its remedy.
package install
