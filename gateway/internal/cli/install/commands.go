// Package install checks and removes an installation.
package install

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command { return nil }
