// Package plugin helps plugin authors.
package plugin

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command { return nil }
