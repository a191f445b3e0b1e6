package trial

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentsync/internal/git"
	"agentsync/internal/landing/snapshot"
	"agentsync/internal/model"
	"agentsync/internal/safewrite"
	"agentsync/internal/text"
)

// setup is what a check gets besides the tree, and is the same for all runs of a trial.
type setup struct {
	moves        relocation
	commandMoves relocation // for the command and its scripts, which may name an interpreter, and write ~ or $HOME
	scripts      scripts
	// inside is copied into the scratch checkout, and beside into a folder next to it.
	inside, beside mirror
	dependencies   []string          // the folders among inside
	settings       map[string]string // the small texts among the rest of inside, by name
	interpreters   []interpreter
	editable       []string // the real environments, outside the checkouts, that have a package from one
	refs           string   // lines of an id and a name
	secrets        []string // to mask in the output
	// identity changes whenever any of this does, or the command or its variables.
	identity string
}

// volatile are the variables that differ between two commands in one terminal.
var volatile = []string{"_", "PWD", "OLDPWD", "SHLVL"}

func (s *scratch) newSetup(ctx context.Context) (*setup, error) {
	u := &setup{inside: mirror{}, beside: mirror{}}
	u.moves = u.moves.with(filepath.Dir(s.dir), filepath.Dir(s.dir)) // it may lie inside a checkout
	for _, root := range model.Union(s.plan.Checkouts, s.plan.Root) {
		u.moves = u.moves.with(root, s.dir)
	}
	// What the caller's checkout lacks comes from the main work tree, as it would for a new one.
	for _, place := range s.homes {
		if err := u.addCheckout(ctx, place); err != nil {
			return nil, err
		}
	}
	var err error
	if u.scripts, err = s.findScripts(ctx, s.options.Check.Command); err != nil {
		return nil, err
	} else if err := u.addPythons(ctx, s); err != nil {
		return nil, err
	}
	u.commandMoves = u.moves
	var packages []string
	for _, python := range u.interpreters {
		if packages = append(packages, python.packages()); python.standIn != "" && filepath.IsAbs(python.name) {
			u.commandMoves = u.commandMoves.with(python.name, python.standIn)
		}
	}
	u.commandMoves = u.commandMoves.respelled(folderVariables(s.options.Env))
	u.settings = u.readSettings()
	u.secrets = findSecrets(s.options, u.settings)
	refs, err := s.place.Git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags/", "refs/remotes/")
	if u.refs = refs; s.plan.TargetBranch != "" {
		u.refs += fmt.Sprintln(s.plan.TargetCommit, "refs/heads/"+s.plan.TargetBranch)
	}
	variables := model.Filter(slices.Sorted(slices.Values(s.options.Env)), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(volatile, name)
	})
	u.identity = text.Hash(append(variables, s.options.Check.Command, s.options.Check.Timeout.String(),
		u.refs, u.inside.stamp(), u.beside.stamp(), text.Hash(packages...))...)
	return u, err
}

func (u *setup) readSettings() map[string]string {
	const largest = 64 << 10
	settings := map[string]string{}
	for name, file := range u.inside {
		if file.info.Mode().IsRegular() && file.info.Size() <= largest && !snapshot.Under(name, u.dependencies...) {
			content, _ := os.ReadFile(file.path) // then the check does not get it either
			settings[name] = string(content)
		}
	}
	return settings
}

func (u *setup) addCheckout(ctx context.Context, place git.Place) error {
	dependencies, included, err := findUntracked(ctx, place)
	if err != nil {
		return err
	}
	for _, name := range dependencies {
		if err := u.addDependency(u.inside, name, place.Abs(name)); err != nil {
			return err
		} else if err := u.addBorrowedModules(place, name); err != nil {
			return err
		}
		u.dependencies = model.Union(u.dependencies, name)
	}
	// With editable_mode=strict, setuptools imports from a tree of links.
	linkTrees, _ := fs.Glob(os.DirFS(place.Root), "build/__editable__.*") // it fails only on a bad pattern
	for _, name := range append(included, linkTrees...) {
		isInside := func(folder string) bool { return strings.HasPrefix(name, folder+"/") }
		if slices.ContainsFunc(u.dependencies, isInside) {
			continue
		}
		if err := u.inside.add(name, place.Abs(name), false, nil); err != nil {
			return err
		}
	}
	return nil
}

// addDependency leaves out what a package manager has built from a checkout.
func (u *setup) addDependency(to mirror, name, source string) error {
	source = safewrite.Resolve(source)
	_, built := installedFrom(source, u.moves)
	if isPythonEnvironment(source) { // conda's first environment holds the others, and its downloads
		built = append(built, filepath.Join(source, "envs"), filepath.Join(source, "pkgs"))
	}
	return to.add(name, source, true, model.Set(built))
}

// addPythons takes in the environments and interpreters that the check may use.
func (u *setup) addPythons(ctx context.Context, s *scratch) error {
	variables := folderVariables(s.options.Env)
	words := wordsIn(u.scripts.text, variables)
	if u.scripts.hasPython {
		s.options.Env, u.editable = s.activateManaged(ctx, words), findEditable(words, variables, u.moves)
	}
	for _, environment := range pythonEnvironments(s.options.Env, words) {
		if err := u.addEnvironment(environment, s); err != nil {
			return err
		}
	}
	if !u.scripts.hasPython {
		return nil
	}
	for _, python := range s.findInterpreters(ctx, words, u.moves) {
		if err := u.addInterpreter(python, s); err != nil {
			return err
		}
	}
	return nil
}

// addEnvironment copies a Python environment that is in use, if it lies in a checkout, has a package from one, or may be changed.
func (u *setup) addEnvironment(environment string, s *scratch) error {
	if moved, inside := u.moves.path(environment); inside {
		if name, below := strings.CutPrefix(moved, s.dir+string(filepath.Separator)); below {
			return u.addDependency(u.inside, filepath.ToSlash(name), environment)
		}
		return nil
	}
	if found, _ := installedFrom(environment, u.moves); !found && !installsPackages.MatchString(u.scripts.text) {
		return nil
	}
	name := text.Hash(environment)
	u.moves = u.moves.with(environment, filepath.Join(s.besideDir(), name))
	return u.addDependency(u.beside, name, environment)
}
