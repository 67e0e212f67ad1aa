package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Output is the value of an -o flag.
type Output struct{ Format string }

// BindOutput adds -o to cmd. The first format is the default.
func BindOutput(cmd *cobra.Command, formats ...string) *Output {
	o := &Output{Format: formats[0]}
	choice{value: &o.Format, words: formats, kind: "format"}.bind(cmd, "output", "o", "output format")
	return o
}

// BindChoice adds a flag that takes one of the words, in any case. What value
// holds is the default.
func BindChoice(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	choice{value: value, words: words, kind: "string", anyCase: true}.bind(cmd, name, "", usage)
}

// choice is a flag that takes one of a few words.
type choice struct {
	value *string
	words []string
	// kind names the value in help.
	kind    string
	anyCase bool
}

func (c choice) bind(cmd *cobra.Command, name, shorthand, usage string) {
	cmd.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(c.words, ", "))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return c.kind }

func (c choice) Set(s string) error {
	i := slices.IndexFunc(c.words, func(word string) bool { return word == s || c.anyCase && strings.EqualFold(word, s) })
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(c.words, ", "))
	}
	*c.value = c.words[i]
	return nil
}
