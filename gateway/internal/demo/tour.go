package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

//go:embed tour.yaml
var tourSteps []byte

// step is one command of the tour, and what must come of it.
type step struct {
	// Run is a kubectl command as a shell would take it, with no space inside quotes.
	Say, Run string
	Refused  bool
	Want     []string
}

// Tour runs kubectl through tour.yaml, and fails if an answer is not the one
// described there. It calls announce before each command, and show after it.
func (s *Stack) Tour(ctx context.Context, announce func(comment, commandLine string), show func(output string)) error {
	var steps []step
	if err := yaml.UnmarshalStrict(tourSteps, &steps); err != nil {
		return err
	}
	for _, step := range steps {
		if err := waitReady(ctx, s.Client); err != nil {
			return err
		}
		announce(step.Say, step.Run)
		cmd := exec.CommandContext(ctx, s.Cluster.Programs.Kubectl, strings.Fields(strings.ReplaceAll(step.Run, "'", ""))[1:]...)
		cmd.Dir = s.Cluster.Dir
		cmd.Env = append(os.Environ(), "KUBECONFIG="+s.Cluster.Kubeconfig, "KUBERC=off", "KUBECACHEDIR="+filepath.Join(s.Cluster.Dir, "kubectl-cache"))
		output, err := cmd.CombinedOutput()
		show(string(output))
		if err := step.verify(string(output), err); err != nil {
			return fmt.Errorf("the tour went wrong at `%s`: %w", step.Run, err)
		}
	}
	return nil
}

func (s step) verify(output string, err error) error {
	switch {
	case s.Refused && err == nil:
		return errors.New("the request should have been refused")
	case !s.Refused && err != nil:
		return err
	}
	for _, want := range s.Want {
		if !strings.Contains(output, want) {
			return fmt.Errorf("the answer does not say %q", want)
		}
	}
	return nil
}
