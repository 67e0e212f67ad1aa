// Package offline runs the engine outside the serving replicas.
package offline

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command { return nil }
