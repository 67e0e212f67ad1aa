package bench

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

// The set-ups.
const (
	none       = "no admission"
	floor      = "one empty webhook"
	usherOne   = "Usher, one backend"
	usherWide  = "Usher, one backend, cluster-wide"
	usherTen   = "Usher, ten backends"
	nativeOne  = "ten webhooks, one process"
	nativeTen  = "ten webhooks, ten processes"
	celPolicy  = "ten ValidatingAdmissionPolicies"
	usherAlone = "Usher, ten registered"
	usherCrowd = "Usher, 5,000 registered"
)

const (
	policies = 10
	team     = "shop"
	platform = "platform"
	podRule  = `{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}`
)

//go:embed pod.yaml
var podYAML []byte

// setup is one way to admit a Pod.
type setup struct {
	name string
	// install puts it in the API server's path, and returns what takes it out.
	install func() (remove func())
	// processes are those that it adds, by role.
	processes func() map[string][]*harness.Process
}

// world is the API server under test, and every process that a set-up needs.
type world struct {
	b       *testing.B
	env     *harness.Env
	gateway *harness.Gateway
	// webhooks is the path of the baselines' program, and certs their certificate.
	webhooks, certs string
	all             []setup
}

func newWorld(b *testing.B) *world {
	w := &world{b: b, webhooks: filepath.Join(b.TempDir(), "webhooks"), certs: b.TempDir()}
	harness.Run(b, exec.CommandContext(b.Context(), "go", "build", "-ldflags=-s -w", "-o", w.webhooks, "./webhooks")).OK(b)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	w.must(err)
	w.must(os.WriteFile(filepath.Join(w.certs, "tls.crt"), certificate, 0o600))
	w.must(os.WriteFile(filepath.Join(w.certs, "tls.key"), key, 0o600))
	w.env, w.gateway = startUsher(b)
	return w
}

// startUsher runs a gateway with its defaults, which the API server calls
// directly, and one team with room for ten calls from each client.
func startUsher(b *testing.B) (*harness.Env, *harness.Gateway) {
	env := harness.StartCluster(b, harness.Options{})
	address := harness.FreeAddress(b)
	gateway := env.StartGateway(b, "--listen", address, "--external-url", "https://"+address, "--shutdown-delay", "0s")
	env.StartStock(b)
	env.Team(b, team, func(spec *v1alpha1.TenantSpec) { spec.Limits.Concurrency = new(int32(policies * busy)) })
	env.Team(b, platform, harness.ClusterWide)
	return env, gateway
}

func (w *world) must(err error) {
	w.b.Helper()
	if err != nil {
		w.b.Fatal(err)
	}
}

func policyName(i int) string { return fmt.Sprint("images-", i) }

// registries gives each policy its own parameters: the Pod's registry, and the
// private registry of each of the other nine.
func registries(policy int) []string {
	var all []string
	for i := range policies {
		if i != policy {
			all = append(all, fmt.Sprintf("r%d.example.com", i))
		}
	}
	return append(all, "registry.example.com")
}

// pod returns the Pod as JSON, with environment variables up to about size bytes.
func (w *world) pod(size int, edits ...func(*corev1.Pod)) []byte {
	var pod corev1.Pod
	w.must(yaml.UnmarshalStrict(podYAML, &pod))
	pod.Namespace = team
	const variableBytes = 1000
	for i := range size / variableBytes {
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", variableBytes-32)})
	}
	for _, edit := range edits {
		edit(&pod)
	}
	data, err := json.Marshal(&pod)
	w.must(err)
	return data
}

// badPod is a Pod that one policy alone forbids.
func (w *world) badPod(policy int) string {
	return string(w.pod(0, func(pod *corev1.Pod) { pod.Spec.Containers[1].Image = fmt.Sprintf("r%d.example.com/proxy:1", policy) }))
}

func (w *world) applied(manifests string) func() func() {
	return func() func() {
		w.env.Apply(w.b, manifests)
		return func() { w.env.Delete(w.b, manifests) }
	}
}

func (w *world) setups() []setup {
	if w.all == nil {
		nothing := func() map[string][]*harness.Process { return nil }
		w.all = []setup{
			{none, func() func() { return func() {} }, nothing},
			w.native(floor, 1), w.usher(usherOne, team, 1), w.usher(usherWide, platform, 1), w.native(nativeOne, 1),
			{celPolicy, w.applied(admissionPolicies()), nothing},
			w.usher(usherTen, team, policies), w.native(nativeTen, policies),
		}
	}
	return slices.Clone(w.all)
}

func (w *world) native(name string, count int) setup {
	var checks, addresses []string
	for i := range policies {
		checks = append(checks, policyName(i)+"="+strings.Join(registries(i), ","))
	}
	var processes []*harness.Process
	for range count {
		address := harness.FreeAddress(w.b)
		_, port, _ := net.SplitHostPort(address)
		p := harness.StartProcess(w.b, "webhooks", nil, w.webhooks, append([]string{"-port", port, "-cert-dir", w.certs}, checks...)...)
		p.WaitListening(w.b, address)
		processes, addresses = append(processes, p), append(addresses, address)
	}
	ca, err := os.ReadFile(filepath.Join(w.certs, "tls.crt"))
	w.must(err)
	manifest := "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\nmetadata: {name: bench}\nwebhooks:\n"
	entry := func(path, address string) {
		manifest += fmt.Sprintf("- {name: %s.bench.example.com, admissionReviewVersions: [v1], sideEffects: None, rules: [%s], clientConfig: {url: 'https://%s/%[1]s', caBundle: %[4]s}}\n",
			path, podRule, address, base64.StdEncoding.EncodeToString(ca))
	}
	if name == floor {
		entry("nothing", addresses[0])
	} else {
		for i := range policies {
			entry(policyName(i), addresses[i%count])
		}
	}
	return setup{name, w.applied(manifest), func() map[string][]*harness.Process { return map[string][]*harness.Process{"webhooks": processes} }}
}

func admissionPolicies() string {
	var documents []string
	for i := range policies {
		allowed := fmt.Sprintf(`all(c, ['%s/'].exists(r, c.image.startsWith(r)))`, strings.Join(registries(i), "/', '"))
		documents = append(documents, harness.Dedent(fmt.Sprintf(`
			apiVersion: admissionregistration.k8s.io/v1
			kind: ValidatingAdmissionPolicy
			metadata: {name: %[1]s}
			spec:
			  matchConstraints: {resourceRules: [%[2]s]}
			  validations: [{expression: "object.spec.containers.%[3]s && object.spec.?initContainers.orValue([]).%[3]s"}]
			---
			apiVersion: admissionregistration.k8s.io/v1
			kind: ValidatingAdmissionPolicyBinding
			metadata: {name: %[1]s}
			spec: {policyName: %[1]s, validationActions: [Deny]}`, policyName(i), podRule, allowed)))
	}
	return strings.Join(documents, "\n---\n")
}

// validators are a tenant's ten, on the stock server or on the given backends.
// They fail closed, so that no error can pass for speed.
func validators(tenant string, backends ...string) string {
	var documents []string
	for i := range policies {
		var backend string
		if len(backends) > 0 {
			backend = fmt.Sprintf("backend: {address: %q}, ", backends[i])
		}
		documents = append(documents, fmt.Sprintf(
			"{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {name: %s, namespace: %s-policy}, spec: {%scheck: images, params: {allowedRegistries: [%s]}, failurePolicy: Fail, timeout: 10s, match: {rules: [%s]}}}",
			policyName(i), tenant, backend, strings.Join(registries(i), ", "), podRule))
	}
	return strings.Join(documents, "\n---\n")
}

func (w *world) usher(name, tenant string, count int) setup {
	plugins := []*harness.Process{w.env.Stock}
	var backends []string
	if count > 1 {
		plugins = nil
		dir := w.env.PluginTLSDir(w.b, tenant+"-policy")
		for range count {
			address := harness.FreeAddress(w.b)
			p := harness.StartProcess(w.b, "plugin", nil, harness.Binary(w.b, "usher-plugins"), "serve", "--listen", address, "--tls-dir", dir)
			p.WaitListening(w.b, address)
			plugins, backends = append(plugins, p), append(backends, address)
		}
	}
	manifests := validators(tenant, backends...)
	install := func() func() {
		w.env.ApplyReady(w.b, manifests)
		return func() {
			w.env.Delete(w.b, manifests)
			harness.Eventually(w.b, func() error {
				if entries := w.env.Entries(w.b); len(entries) > 0 {
					return fmt.Errorf("%d entries are left", len(entries))
				}
				return nil
			})
		}
	}
	return setup{name, install, func() map[string][]*harness.Process {
		return map[string][]*harness.Process{"gateway": {w.gateway.Process}, "plugins": plugins}
	}}
}

func (w *world) apiServer() *localcluster.Process {
	all := w.env.Cluster.Processes()
	return all[slices.IndexFunc(all, func(p *localcluster.Process) bool { return strings.Contains(p.Name, "apiserver") })]
}
