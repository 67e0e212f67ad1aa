package harness

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fence = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	word  = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// Page returns a Markdown page, given by its path in Usher's source. With a
// heading after a #, as in "docs/install.md#With Helm", it returns only that
// second-level section.
func Page(t testing.TB, page string) string {
	t.Helper()
	path, heading, isSection := strings.Cut(page, "#")
	text := ReadFile(t, filepath.Join(Root(t), path))
	if !isSection {
		return text
	}
	_, section, found := strings.Cut(text, "\n## "+heading+"\n")
	if !found {
		t.Fatalf("%s has no section %q", path, heading)
	}
	section, _, _ = strings.Cut(section, "\n## ")
	return section
}

// Example is one fenced block of a page.
type Example struct{ Language, Text string }

// Examples returns the fenced blocks of a Page that are in any of the
// languages, in order. It fails the test if there is none.
func Examples(t testing.TB, page string, languages ...string) []Example {
	t.Helper()
	var examples []Example
	for _, block := range fence.FindAllStringSubmatch(Page(t, page), -1) {
		if slices.Contains(languages, block[1]) {
			examples = append(examples, Example{block[1], block[2]})
		}
	}
	if len(examples) == 0 {
		t.Fatalf("%s has no block in %q", page, languages)
	}
	return examples
}

// Command is one command line of an Example, and what it is shown to print.
type Command struct{ Line, Output string }

// Commands returns an example's command lines. In a console block those are the
// lines after "$ ", and the rest is output. In any other, every line is one.
func (e Example) Commands() []Command {
	var commands []Command
	for line := range strings.Lines(e.Text) {
		typed, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case prompted || e.Language != "console":
			commands = append(commands, Command{Line: strings.TrimSpace(typed)})
		case len(commands) > 0:
			commands[len(commands)-1].Output += line
		}
	}
	return commands
}

// Args splits the line into words, without their quotes and any closing comment.
func (c Command) Args() []string {
	var args []string
	for _, arg := range word.FindAllString(c.Line, -1) {
		switch arg[0] {
		case '#':
			return args
		case '"', '\'':
			arg = strings.Trim(arg, arg[:1])
		}
		args = append(args, arg)
	}
	return args
}
