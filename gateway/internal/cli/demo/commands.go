// Package demo runs a local cluster to try Usher on.
package demo

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command { return nil }
