// Package serve runs the gateway and its emergency switch.
package serve

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command { return nil }
