// Package offline holds the commands that run the gateway's engine outside the
// serving replicas (test, replay and audit), and import, which writes policy for
// it. It may import any package of the gateway, and the stock checks.
package offline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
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

// choiceFlag takes one of a few words, in any case.
type choiceFlag struct {
	value   *string
	choices []string
}

// choice adds a choiceFlag to cmd. The first choice is the default.
func choice(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = choices[0]
	choices = slices.DeleteFunc(choices, func(s string) bool { return s == "" })
	cmd.Flags().Var(choiceFlag{value, choices}, name, usage+": "+strings.Join(choices, ", "))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func (f choiceFlag) String() string { return *f.value }

func (f choiceFlag) Type() string { return "string" }

func (f choiceFlag) Set(s string) error {
	i := slices.IndexFunc(f.choices, func(c string) bool { return strings.EqualFold(c, s) })
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(f.choices, ", "))
	}
	*f.value = f.choices[i]
	return nil
}

// oneLine keeps users' text from starting a line of its own or steering a terminal.
func oneLine(s string) string {
	return strings.ReplaceAll(command.Printable(s), "\n", " ")
}

// say prints one line.
func say(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, oneLine(fmt.Sprintf(format, args...)))
}

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// fault is an error or a warning about the input, with its place if it has one.
type fault struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func asFault(err error) fault {
	if e, ok := errors.AsType[*manifest.Error](err); ok {
		return fault{e.File, e.Line, e.Cause}
	}
	return fault{Message: err.Error()}
}

func (f fault) position() manifest.Position { return manifest.Position{File: f.File, Line: f.Line} }

func (f fault) String() string {
	if f.File == "" {
		return f.Message
	}
	return f.position().String() + ": " + f.Message
}
