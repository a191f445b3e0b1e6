package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"agentsync/adapters"
	"agentsync/internal/readonly"
	"agentsync/internal/safewrite"
)

var errChangedMeanwhile = errors.New("another program keeps changing the file; try again")

// planner is file.install or file.uninstall.
type planner func(now content, known entry) (plan, error)

// change plans and writes one file, and says what came of it.
func (in Installer) change(f *file, j *journal, options Options, decide planner) File {
	const attempts = 3
	result := describeFile(f)
	err := errChangedMeanwhile
	for attempt := 0; attempt < attempts && errors.Is(err, errChangedMeanwhile); attempt++ {
		err = in.attempt(f, j, options, decide, &result)
	}
	if err != nil {
		result.Action, result.Error = Failed, err.Error()
	}
	return result
}

func (in Installer) attempt(f *file, j *journal, options Options, decide planner, result *File) error {
	now, err := readContent(f.resolved)
	if err != nil {
		return err
	}
	known, isKnown := j.Files[f.resolved]
	next, err := decide(now, known)
	if err != nil {
		return err
	}
	result.Action, result.Notes = actionFor(now, next.content), next.notes
	if result.Action == Unchanged && !isKnown {
		return nil
	}
	if options.Project != "" && !safewrite.Within(safewrite.Resolve(options.Project), f.resolved) {
		return fmt.Errorf("it is a link to %s, outside the project", f.resolved)
	}
	if err := in.Guard.Check(f.resolved); err != nil {
		return err
	}
	if options.DryRun {
		result.Diff = diff(now.text, next.text)
		return nil
	}
	next.entry.Project, next.entry.Binary = options.Project, in.target(options).Binary
	if !isKnown {
		next.entry.Folders = j.foldersFor(f.resolved)
	}
	// The journal is written before a file gains settings and after it loses
	// them, so that a crash leaves none unrecorded.
	if len(next.entry.Settings) >= len(known.Settings) {
		if err := j.put(in.Guard, f.resolved, next.entry); err != nil {
			return err
		}
	}
	if err := in.write(f, now, next, options); err != nil {
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
			result.Diff = diff(now.text, next.text)
			err = fmt.Errorf("%s cannot be written; if a dotfile manager makes it, make this change by hand in its source", f.resolved)
		}
		return errors.Join(err, j.put(in.Guard, f.resolved, known))
	}
	if len(next.entry.Settings) < len(known.Settings) {
		return j.put(in.Guard, f.resolved, next.entry)
	}
	return nil
}

func (in Installer) write(f *file, was content, next plan, options Options) error {
	if was == next.content {
		return nil
	}
	// A running agent rewrites its own settings, and shares no lock with us.
	if now, err := readContent(f.resolved); err != nil || now != was {
		return errChangedMeanwhile
	}
	mode := f.permissions(options)
	if mode&0o200 == 0 { // a rename would replace it all the same
		return fs.ErrPermission
	} else if next.exists {
		return in.Guard.WriteFile(f.resolved, []byte(next.text), mode)
	}
	if err := in.Guard.Remove(f.resolved); err != nil {
		return err
	}
	for _, folder := range next.entry.Folders {
		_ = in.Guard.Remove(folder) // fails, rightly, if anything else is in it
	}
	return nil
}

func (f *file) permissions(options Options) fs.FileMode {
	if info, err := os.Stat(f.resolved); err == nil {
		return info.Mode().Perm()
	}
	mode := fs.FileMode(0o755)
	if options.Project == "" {
		mode = 0o700 // agents go on to keep secrets in their settings
	}
	if slices.ContainsFunc(f.settings, func(o owned) bool { return o.Form == adapters.FormScript }) {
		return mode
	}
	return mode &^ 0o111
}

func readContent(path string) (content, error) {
	data, err := readonly.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	return content{text: string(data), exists: true}, err
}

func actionFor(before, after content) Action {
	switch {
	case before == after:
		return Unchanged
	case !before.exists:
		return Created
	case !after.exists:
		return Deleted
	default:
		return Updated
	}
}
