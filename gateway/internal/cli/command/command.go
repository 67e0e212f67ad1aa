// Package command holds the habits that all usher commands share with kubectl:
// exit codes, cluster flags, output flags and safe printing. It imports no
// other command package.
package command

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// Exit ends a command with a code after it has printed its own report. Any
// other error is printed and exits with Undecided.
type Exit int

const (
	// Negative means that the command worked and its answer is no: an object
	// was denied, or a fault was found.
	Negative Exit = 1
	// Undecided means that the command could not reach an answer.
	Undecided Exit = 2
)

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Output is the value of an -o flag.
type Output struct {
	Format  string
	formats []string
}

// BindOutput adds -o to cmd. The first format is the default.
func BindOutput(cmd *cobra.Command, formats ...string) *Output {
	o := &Output{Format: formats[0], formats: formats}
	cmd.Flags().VarP(o, "output", "o", "output format: "+strings.Join(formats, ", "))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	return o
}

func (o *Output) String() string { return o.Format }

// Type names the flag's value in help.
func (o *Output) Type() string { return "format" }

// Set accepts one of the command's formats.
func (o *Output) Set(format string) error {
	if !slices.Contains(o.formats, format) {
		return fmt.Errorf("use one of %s", strings.Join(o.formats, ", "))
	}
	o.Format = format
	return nil
}

// WriteJSON prints a value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Colour says whether w is a terminal whose user has not set NO_COLOR.
func Colour(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(f.Fd())) //nolint:gosec // A descriptor fits an int.
}

// Printable replaces what a terminal would obey, and keeps line breaks and
// tabs. For text that must stay on one line, use verdict.Clean.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}
