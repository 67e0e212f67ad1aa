// Package plugin holds usher plugin new and usher plugin verify: the flags and
// the output of the packages scaffold and conformance.
package plugin

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/scaffold"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugin",
		Short: "Start a plugin, or check one against the contract",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newCommand(), verifyCommand())
	return []*cobra.Command{cmd}
}

func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give %s, and nothing else; see '%s --help'", what, cmd.CommandPath())
		}
		return nil
	}
}

const (
	stepsWithCheckout = `Wrote %[1]s, which builds against the checkout in %[2]s. Next:

  cd %[1]s`
	stepsWithoutCheckout = `Wrote %[1]s. Usher's Go module is not published, so point the plugin at a clone
of Usher (--checkout does this for you):

  cd %[1]s
  go mod edit -replace ` + scaffold.UsherModule + `=/path/to/usher
  go mod tidy`
	lastSteps = `
  go test ./...

README.md there says how to run and deploy it.
`
)

func newCommand() *cobra.Command {
	var project scaffold.Project
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a Go plugin with a test, a Dockerfile, manifests and a Validator",
		Example: `  usher plugin new quotas --namespace payments-policy
  usher plugin new quotas --checkout ~/src/usher`,
		Args: oneArgument("the plugin's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			project.Name = args[0]
			if err := project.Write(); err != nil {
				return err
			}
			steps := stepsWithCheckout
			if project.Checkout == "" {
				steps = stepsWithoutCheckout
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), steps+lastSteps, project.Dir, project.Checkout)
			return err
		},
	}
	cmd.Flags().StringVar(&project.Dir, "dir", "", "`folder` to write, which must be new or empty (default NAME)")
	cmd.Flags().StringVar(&project.Module, "module", "", "Go module `path` (default example.com/NAME)")
	cmd.Flags().StringVarP(&project.Namespace, "namespace", "n", "policy", "your tenant's registration namespace, for the manifests")
	cmd.Flags().StringVar(&project.Checkout, "checkout", "", "`folder` of Usher's source to build against (default: the one that holds this program or the working folder)")
	return cmd
}
