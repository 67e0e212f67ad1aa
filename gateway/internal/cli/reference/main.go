// Command reference rewrites the end of docs/cli.md from the usher command's own
// help, so that the two cannot differ. It imports only the command tree.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/cli"
)

const marker = "<!-- `make generate` writes the rest of this page from the commands' help. -->\n"

func main() {
	if err := rewrite("docs/cli.md"); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func rewrite(path string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	prose, _, found := strings.Cut(string(page), marker)
	if !found {
		return fmt.Errorf("%s lacks the line %s", path, marker)
	}
	var b strings.Builder
	b.WriteString(prose + marker)
	describe(&b, cli.New())
	return os.WriteFile(path, []byte(b.String()), 0o644) //nolint:gosec // A page of the manual.
}

func describe(b *strings.Builder, cmd *cobra.Command) {
	if cmd.HasParent() && cmd.Runnable() {
		fmt.Fprintf(b, "\n### `%s`\n\n%s.\n\n```text\n%s\n", cmd.CommandPath(), cmd.Short, cmd.UseLine())
		if flags := cmd.LocalFlags().FlagUsagesWrapped(120); flags != "" {
			b.WriteString("\n" + flags)
		}
		b.WriteString("```\n")
	}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			describe(b, child)
		}
	}
}
