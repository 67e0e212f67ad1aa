package harness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/internal/localcluster"
)

// User acts on a cluster under one identity.
type User struct {
	// Kubeconfig is the path of the user's kubeconfig.
	Kubeconfig string
	// Config is the same connection for Go clients.
	Config *rest.Config
	// Client knows the built-in types and Usher's.
	Client client.WithWatch

	cluster *localcluster.Cluster
}

// As returns any user, with no rights until it is given some.
func (e *Env) As(t testing.TB, name string, groups ...string) *User {
	t.Helper()
	kubeconfig, err := e.Cluster.KubeconfigFor(name, groups...)
	Must(t, err)
	return e.UserFrom(t, kubeconfig)
}

// AsServiceAccount returns an existing service account, with a bearer token.
func (e *Env) AsServiceAccount(t testing.TB, namespace, name string) *User {
	t.Helper()
	kubeconfig, err := e.Cluster.ServiceAccountKubeconfig(t.Context(), namespace, name)
	Must(t, err)
	return e.UserFrom(t, kubeconfig)
}

// UserFrom returns the user of a kubeconfig.
func (e *Env) UserFrom(t testing.TB, kubeconfig string) *User {
	t.Helper()
	config, err := localcluster.LoadConfig(kubeconfig)
	Must(t, err)
	config.WarningHandlerWithContext = warningCollector{}
	types := runtime.NewScheme()
	Must(t, errors.Join(scheme.AddToScheme(types), v1alpha1.AddToScheme(types)))
	c, err := client.NewWithWatch(config, client.Options{Scheme: types})
	Must(t, err)
	return &User{Kubeconfig: kubeconfig, Config: config, Client: c, cluster: e.Cluster}
}

// HTTPClient returns a client that authenticates to the API server as the user.
func (u *User) HTTPClient(t testing.TB) *http.Client {
	t.Helper()
	c, err := rest.HTTPClientFor(u.Config)
	Must(t, err)
	return c
}

// Command prepares any program to run with the user's kubeconfig.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+u.Kubeconfig, "KUBERC=off", "KUBECACHEDIR="+filepath.Join(u.cluster.Dir, "kubectl-cache"))
	return cmd
}

// Kubectl runs the real kubectl. Follow it with OK or Fails.
func (u *User) Kubectl(t testing.TB, args ...string) Result {
	t.Helper()
	return Run(t, u.Command(u.cluster.Programs.Kubectl, args...))
}

// KubectlYAML runs `kubectl ARGS -f -` on some YAML.
func (u *User) KubectlYAML(t testing.TB, yaml string, args ...string) Result {
	t.Helper()
	cmd := u.Command(u.cluster.Programs.Kubectl, args...)
	cmd.Args = append(cmd.Args, "-f", "-")
	cmd.Stdin = strings.NewReader(Dedent(yaml))
	return Run(t, cmd)
}

// Usher runs the usher command with the user's kubeconfig.
func (u *User) Usher(t testing.TB, args ...string) Result {
	t.Helper()
	return Run(t, u.Command(Binary(t, "usher"), args...))
}

// Apply applies YAML documents on the server, and fails the test if one is
// refused. It is much faster than kubectl.
func (u *User) Apply(t testing.TB, yaml string) {
	t.Helper()
	Must(t, localcluster.Apply(context.Background(), u.Client, Objects(t, yaml)...))
}

// Edit reads an object, calls change on it, and writes it back. It starts again
// when the gateway or a controller has written or replaced the object in
// between, so change may run several times. Use it, or a patch, in place of
// Client.Update.
func Edit[T any, P interface {
	*T
	client.Object
}](t testing.TB, u *User, namespace, name string, change func(P)) {
	t.Helper()
	Eventually(t, func() error {
		object := P(new(T))
		err := u.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
		if err == nil {
			change(object)
			err = u.Client.Update(t.Context(), object)
		}
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			Must(t, err)
		}
		return err
	})
}

// Delete deletes the objects that exist. It may be called from t.Cleanup.
func (u *User) Delete(t testing.TB, yaml string) {
	t.Helper()
	for _, object := range Objects(t, yaml) {
		Must(t, client.IgnoreNotFound(u.Client.Delete(context.Background(), object)))
	}
}

// Answer is the API server's reply to a write.
type Answer struct {
	// Err is nil when the write was allowed.
	Err error
	// Status has the code, message and causes of a refusal.
	Status metav1.Status
	// Warnings are those that kubectl would print.
	Warnings []string
	// Object is the object as admitted, after Try, Create and their kin.
	Object *unstructured.Unstructured
}

// String returns the refusal's code and message, or "allowed", and then each warning.
func (a Answer) String() string {
	text := "allowed"
	if a.Err != nil {
		text = fmt.Sprintf("%d: %v", a.Status.Code, a.Err)
	}
	return strings.Join(append([]string{text}, a.Warnings...), "\nWarning: ")
}

// Allowed fails the test, which goes on, if the write was refused.
func (a Answer) Allowed(t testing.TB) {
	t.Helper()
	if a.Err != nil {
		t.Errorf("refused: %s", a)
	}
}

type answerKey struct{}

type warningCollector struct{}

func (warningCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if answer, ok := ctx.Value(answerKey{}).(*Answer); ok {
		answer.Warnings = append(answer.Warnings, text)
	}
}

// Ask returns the answer to a write that is made with a User's Client or Config
// and the given context.
func Ask(write func(context.Context) error) Answer {
	var answer Answer
	answer.Err = write(context.WithValue(context.Background(), answerKey{}, &answer))
	if refusal, ok := errors.AsType[*apierrors.StatusError](answer.Err); ok {
		answer.Status = refusal.Status()
	}
	return answer
}

// Create creates one object, and returns the answer whatever it is.
func (u *User) Create(t testing.TB, yaml string, options ...client.CreateOption) Answer {
	t.Helper()
	object := Object(t, yaml)
	answer := Ask(func(ctx context.Context) error { return u.Client.Create(ctx, object, options...) })
	answer.Object = object
	return answer
}

// Try is Create as a dry run: admission runs, and nothing is stored.
func (u *User) Try(t testing.TB, yaml string) Answer {
	t.Helper()
	return u.Create(t, yaml, client.DryRunAll)
}

// WaitDenied repeats Try until it is refused with an answer that holds every
// wanted text. Use it for the first request after a change of policy.
func (u *User) WaitDenied(t testing.TB, yaml string, want ...string) Answer {
	t.Helper()
	return u.waitAnswer(t, yaml, false, want)
}

// WaitAllowed repeats Try until it is allowed, with every wanted text among the warnings.
func (u *User) WaitAllowed(t testing.TB, yaml string, want ...string) Answer {
	t.Helper()
	return u.waitAnswer(t, yaml, true, want)
}

func (u *User) waitAnswer(t testing.TB, yaml string, allowed bool, want []string) (answer Answer) {
	t.Helper()
	Eventually(t, func() error {
		if answer = u.Try(t, yaml); (answer.Err == nil) != allowed {
			return fmt.Errorf("want allowed=%t, got %s", allowed, answer)
		}
		return Lacks(answer.String(), want...)
	})
	return answer
}
