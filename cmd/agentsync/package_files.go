//go:build package

package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// This command exists only for a release, so that the program need not carry
// a Markdown converter.
func init() {
	register(groupSetup, func(*app) *cobra.Command {
		return &cobra.Command{
			Use:    "package-files DIR",
			Short:  "Write man pages and shell completions",
			Hidden: true,
			Args:   cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, dir []string) error {
				root, man, completions := cmd.Root(), filepath.Join(dir[0], "man"), filepath.Join(dir[0], "completions")
				root.DisableAutoGenTag = true
				return errors.Join(
					os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
					doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "agentsync"}, man),
					root.GenBashCompletionFileV2(filepath.Join(completions, "agentsync.bash"), true),
					root.GenZshCompletionFile(filepath.Join(completions, "_agentsync")),
					root.GenFishCompletionFile(filepath.Join(completions, "agentsync.fish"), true),
				)
			},
		}
	})
}
