package install

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/version"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this build's version",
		Example: "  usher version\n  usher version -o json",
		Args:    cobra.NoArgs,
	}
	output := command.BindOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := version.Current()
		if output.Format == "json" {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(build)
		}
		text := "usher " + build.Version
		if build.Commit != "" {
			text += fmt.Sprintf(", commit %.12s of %s", build.Commit, build.Date)
		}
		if build.Modified {
			text += " with local changes"
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s, %s %s\n", text, build.Go, build.Platform)
		return err
	}
	return cmd
}
