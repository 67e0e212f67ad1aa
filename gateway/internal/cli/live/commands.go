// Package live holds the commands that ask a running gateway: explain, dev and
// status. They reach it with a Session's secret, never with the user's own
// credential. It may import any package of the gateway.
package live

import "github.com/spf13/cobra"

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{newExplain(), newDev(), newStatus()}
}
