// Package offline holds the commands that need no running gateway: test, replay,
// audit and import. It turns their flags into the options of the packages
// simulate, replay, audit and importer, and prints what those return.
package offline

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{testCommand(), replayCommand(), auditCommand(), importCommand()}
}

func needFiles(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a file with %s, or - for standard input; see '%s --help'", what, cmd.CommandPath())
		}
		return nil
	}
}

// oneLine keeps users' text from starting a line of its own or steering a terminal.
func oneLine(s string) string {
	return strings.ReplaceAll(command.Printable(s), "\n", " ")
}

// say prints one line.
func say(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, oneLine(fmt.Sprintf(format, args...)))
}
