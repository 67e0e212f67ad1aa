package admission

import (
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/usher-gateway/usher/test/harness"
)

func (s suite) kubectlPlugin(t *testing.T) {
	team := s.Team(t, "linked")
	team.Validator(t, "shown", `{check: labels, params: {forbidden: [debug]}, match: `+harness.Match("configmaps")+`}`)
	dir := t.TempDir()
	if err := os.Symlink(harness.Binary(t, "usher"), filepath.Join(dir, "kubectl-usher")); err != nil {
		t.Fatal(err)
	}
	// With no current context, only --context leads to the cluster.
	config, err := clientcmd.LoadFromFile(team.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	name, kubeconfig := config.CurrentContext, filepath.Join(dir, "kubeconfig")
	config.CurrentContext = ""
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		t.Fatal(err)
	}
	usher := func(args ...string) harness.Result {
		cmd := team.Command(s.Cluster.Programs.Kubectl, append([]string{"usher"}, args...)...)
		cmd.Env = append(cmd.Env, "PATH="+dir, "KUBECONFIG="+kubeconfig)
		return harness.Run(t, cmd)
	}
	harness.Contains(t, usher("--help").OK(t), "kubectl usher [command]")
	harness.Contains(t, usher("status", "--context", name, "-n", team.PolicyNamespace).OK(t), "shown")
	usher("status", "--context", "missing", "-n", team.PolicyNamespace).Fails(t, "missing")

	script := s.Usher(t, "completion", "bash").OK(t)
	harness.Contains(t, harness.Run(t, s.Command("bash", "-c", script+"\ncomplete -p usher")).OK(t), "__start_usher")
	harness.Contains(t, s.Usher(t, "__complete", "expl").OK(t), "explain")
}
