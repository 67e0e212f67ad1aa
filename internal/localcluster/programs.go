package localcluster

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	kubernetesVersion = "1.34.3"
	// envtestVersion picks the newest patch release that setup-envtest has.
	envtestVersion = "1.34.x"
	setupEnvtest   = "sigs.k8s.io/controller-runtime/tools/setup-envtest@release-0.22"
	modulePath     = "github.com/usher-gateway/usher"
)

// Programs are the paths of the Kubernetes binaries.
type Programs struct {
	Etcd, APIServer, Kubectl string
	// ControllerManager is empty when the source has none, as setup-envtest does not.
	ControllerManager string
}

// FindPrograms looks in $KUBEBUILDER_ASSETS and then in the cache, which it
// fills through micromamba or else setup-envtest.
func FindPrograms(ctx context.Context, progress io.Writer) (Programs, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		programs, err := programsIn(dir)
		if err != nil {
			return Programs{}, fmt.Errorf("KUBEBUILDER_ASSETS: %w; unset it to have the programs fetched", err)
		}
		return programs, nil
	}
	cache, err := cacheDir()
	if err != nil {
		return Programs{}, err
	}
	dir := filepath.Join(cache, "kubernetes-"+kubernetesVersion)
	if programs, err := programsIn(filepath.Join(dir, "bin")); err == nil {
		return programs, nil
	}
	fmt.Fprintf(progress, "Fetching etcd and Kubernetes into %s. This happens once.\n", dir)
	if err := fetch(ctx, dir, progress); err != nil {
		return Programs{}, fmt.Errorf("fetching etcd, kube-apiserver and kubectl: %w\n"+
			"Install micromamba, or set KUBEBUILDER_ASSETS to a directory that holds the three", err)
	}
	return programsIn(filepath.Join(dir, "bin"))
}

func programsIn(dir string) (Programs, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Programs{}, err
	}
	var missing []string
	find := func(name string) string {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			missing = append(missing, name)
		}
		return path
	}
	programs := Programs{Etcd: find("etcd"), APIServer: find("kube-apiserver"), Kubectl: find("kubectl")}
	if len(missing) > 0 {
		return Programs{}, fmt.Errorf("%s has no %s", dir, strings.Join(missing, ", "))
	}
	programs.ControllerManager = find("kube-controller-manager")
	return programs, nil
}

// fetch fills a directory beside dir and renames it, so that neither an
// interrupted run nor a concurrent one leaves half of a cache.
func fetch(ctx context.Context, dir string, progress io.Writer) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "fetching-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	staged := filepath.Join(scratch, "staged")

	if _, missing := exec.LookPath("micromamba"); missing == nil {
		err = fetchFromConda(ctx, staged, progress)
	} else {
		err = fetchFromEnvtest(ctx, scratch, staged, progress)
	}
	if err != nil {
		return err
	}
	if _, err := programsIn(filepath.Join(dir, "bin")); err == nil {
		return nil // A concurrent run was faster.
	}
	if err := os.Rename(staged, dir); err != nil {
		if _, lost := programsIn(filepath.Join(dir, "bin")); lost != nil {
			return fmt.Errorf("%w; remove %s and try again", err, dir)
		}
	}
	return nil
}

func fetchFromConda(ctx context.Context, staged string, progress io.Writer) error {
	fmt.Fprintln(progress, "  micromamba: kubernetes-server, kubernetes-client and etcd from conda-forge")
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--prefix", staged, "--channel", "conda-forge",
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion, "etcd")
	return runWithProgress(cmd, progress)
}

func fetchFromEnvtest(ctx context.Context, scratch, staged string, progress io.Writer) error {
	command := []string{"setup-envtest"}
	if _, err := exec.LookPath(command[0]); err != nil {
		command = []string{"go", "run", setupEnvtest}
	}
	fmt.Fprintln(progress, "  setup-envtest: Kubernetes", envtestVersion)
	command = append(command, "use", envtestVersion, "--bin-dir", scratch, "--print", "path")
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	var path bytes.Buffer
	cmd.Stdout = &path
	if err := runWithProgress(cmd, progress); err != nil {
		return err
	}
	bin := strings.TrimSpace(path.String())
	// It leaves the directory read-only, and such a one cannot be moved.
	if err := os.Chmod(bin, 0o700); err != nil { //nolint:gosec // A directory.
		return err
	}
	if err := os.Mkdir(staged, 0o750); err != nil {
		return err
	}
	return os.Rename(bin, filepath.Join(staged, "bin"))
}

// runWithProgress prints a dot each second, and the command's own output only
// if it fails.
func runWithProgress(cmd *exec.Cmd, progress io.Writer) error {
	var output bytes.Buffer
	cmd.Stderr = &output
	if cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	fmt.Fprint(progress, "  ")
	for {
		select {
		case <-time.After(time.Second):
			fmt.Fprint(progress, ".")
		case err := <-done:
			if err != nil {
				fmt.Fprintln(progress, " failed")
				return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, bytes.TrimSpace(output.Bytes()))
			}
			fmt.Fprintln(progress, " done")
			return nil
		}
	}
}

func cacheDir() (string, error) {
	if root, ok := Checkout(); ok {
		return filepath.Join(root, ".cache"), nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a cache directory: %w; set KUBEBUILDER_ASSETS to do without one", err)
	}
	return filepath.Join(dir, "usher"), nil
}

// Checkout returns the root of Usher's source, if the working directory is in it.
func Checkout() (string, bool) {
	dir, err := os.Getwd()
	if err != nil {
		return "", false
	}
	for {
		goMod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
		if words := strings.Fields(string(goMod)); len(words) > 1 && words[1] == modulePath {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
}
