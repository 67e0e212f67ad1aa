// Package command holds the habits that all usher commands share with kubectl:
// exit codes, cluster flags, output flags and safe printing. It imports no
// other command package.
package command

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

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

// WriteJSON prints a value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// The styles for Paint, as terminals number them.
const (
	Bold    = 1
	Red     = 31
	Green   = 32
	Yellow  = 33
	Magenta = 35
)

// Paint styles text if w is a terminal whose user has not set NO_COLOR.
func Paint(w io.Writer, style int, text string) string {
	if f, ok := w.(*os.File); ok && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(f.Fd())) { //nolint:gosec // A descriptor fits an int.
		return fmt.Sprintf("\x1b[%dm%s\x1b[0m", style, text)
	}
	return text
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
