// Package live asks a running gateway.
package live

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command { return nil }
