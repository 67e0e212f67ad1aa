package harness

import (
	"slices"
	"testing"
)

func TestCommandsOfAnExample(t *testing.T) {
	console := Example{"console", "$ usher status\nNAME  READY\nimages  True\n$ kubectl get pods\n"}.Commands()
	if want := []Command{{"usher status", "NAME  READY\nimages  True\n"}, {"kubectl get pods", ""}}; !slices.Equal(console, want) {
		t.Errorf("got %q, want %q", console, want)
	}
	args := Example{"sh", `usher break-glass --reason "it's #1" -o '{.a}'  # or --all` + "\n"}.Commands()[0].Args()
	if want := []string{"usher", "break-glass", "--reason", "it's #1", "-o", "{.a}"}; !slices.Equal(args, want) {
		t.Errorf("got %q, want %q", args, want)
	}
}
