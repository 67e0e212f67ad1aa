package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
)

// stop is one command of the tour, and what must come of it.
type stop struct {
	say     string
	kubectl []string
	refused bool
	want    []string
}

func stops() []stop {
	return []stop{{
		say:     "The platform team and two other teams have each registered validators.",
		kubectl: strings.Fields("get validators -A"),
		want:    []string{"platform", "games", "payments"},
	}, {
		say:     "A good GameServer passes them all.",
		kubectl: strings.Fields("apply -f lobby.yaml"),
		want:    []string{"created"},
	}, {
		say:     "This one breaks the rules of two tenants. One answer has every reason, and its owner.",
		kubectl: strings.Fields("apply -f arena.yaml"),
		refused: true,
		want:    []string{"[games/agones]", "[platform/images]"},
	}, {
		say:     "The payments team's plugin is slow. Under failurePolicy: Ignore the request passes, with a warning.",
		kubectl: strings.Fields("create configmap rates -n payments"),
		want:    []string{"Warning", "payments/ledger", "created"},
	}, {
		say:     "The team makes it fail closed. Nothing restarts.",
		kubectl: strings.Fields(`patch validator ledger -n payments-policy --type merge -p {"spec":{"failurePolicy":"Fail"}}`),
		want:    []string{"patched"},
	}, {
		say:     "Now the same delay refuses the request, and says whose validator failed.",
		kubectl: strings.Fields("create configmap fees -n payments"),
		refused: true,
		want:    []string{"payments/ledger"},
	}, {
		say:     "Other teams do not notice.",
		kubectl: strings.Fields("create configmap maps -n games"),
		want:    []string{"created"},
	}}
}

func tour(ctx context.Context, out io.Writer, s *stack) error {
	bold, plain := "", ""
	if command.Colour(out) {
		bold, plain = "\x1b[1m", "\x1b[0m"
	}
	for _, stop := range stops() {
		if err := waitReady(ctx, s.client); err != nil {
			return err
		}
		fmt.Fprintf(out, "\n%s# %s%s\n$ %s\n", bold, stop.say, plain, stop.commandLine())

		cmd := exec.CommandContext(ctx, s.cluster.Programs.Kubectl, stop.kubectl...)
		cmd.Dir = s.cluster.Dir
		cmd.Env = append(os.Environ(), "KUBECONFIG="+s.cluster.Kubeconfig, "KUBERC=off", "KUBECACHEDIR="+filepath.Join(s.cluster.Dir, "kubectl-cache"))
		output, err := cmd.CombinedOutput()
		fmt.Fprint(out, command.Printable(string(output)))
		if err := stop.judge(string(output), err); err != nil {
			return fmt.Errorf("the tour went wrong at `%s`: %w", stop.commandLine(), err)
		}
	}
	fmt.Fprintln(out, "\nTo keep a cluster like this one and try your own, run `usher demo`.")
	return nil
}

func (s stop) commandLine() string {
	words := []string{"kubectl"}
	for _, word := range s.kubectl {
		if strings.Contains(word, `"`) {
			word = "'" + word + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (s stop) judge(output string, err error) error {
	switch {
	case s.refused && err == nil:
		return errors.New("the request should have been refused")
	case !s.refused && err != nil:
		return err
	}
	for _, want := range s.want {
		if !strings.Contains(output, want) {
			return fmt.Errorf("the answer does not say %q", want)
		}
	}
	return nil
}
