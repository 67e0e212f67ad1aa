package podsecurity

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/internal/object"
)

// The library says that a pod breaks a rule but not at which field. So the pod
// is split into parts that each hold one field, and the library judges each.

// place says which fields a rule reads.
type place struct {
	// pod and container are fields of the two security contexts.
	pod, container string
	// volume is appended to a volume's path.
	volume                                            string
	volumes, annotations, namespaces, ports, handlers bool
	fix                                               string
}

// places is keyed by the library's name for a rule. One that is missing is reported for the whole pod.
var places = map[string]place{
	"allowPrivilegeEscalation":   {container: "allowPrivilegeEscalation", fix: "set it to false"},
	"appArmorProfile":            {pod: "appArmorProfile.type", container: "appArmorProfile.type", annotations: true, fix: "use the runtime's default profile or a local one"},
	"capabilities_baseline":      {container: "capabilities.add", fix: "remove those capabilities"},
	"capabilities_restricted":    {container: "capabilities", fix: "drop ALL, and add at most NET_BIND_SERVICE"},
	"hostNamespaces":             {namespaces: true, fix: "remove it"},
	"hostPathVolumes":            {volumes: true, volume: ".hostPath", fix: "use an emptyDir or a persistent volume claim"},
	"hostPorts":                  {ports: true, fix: "remove it, and use a Service"},
	"hostProbesAndHostLifecycle": {handlers: true, fix: "remove it, so that the pod's own address is used"},
	"privileged":                 {container: "privileged", fix: "remove it"},
	"procMount":                  {container: "procMount", fix: "remove it"},
	"procMount_restricted":       {container: "procMount", fix: "remove it"},
	"restrictedVolumes":          {volumes: true, fix: "use a persistent volume claim, emptyDir, configMap, secret or projected volume"},
	"runAsNonRoot":               {pod: "runAsNonRoot", container: "runAsNonRoot", fix: "set it to true, here or for the whole pod"},
	"runAsUser":                  {pod: "runAsUser", container: "runAsUser", fix: "use a user id above 0"},
	"seLinuxOptions":             {pod: "seLinuxOptions", container: "seLinuxOptions", fix: "remove the user and role, and use a container type"},
	"seccompProfile_baseline":    {pod: "seccompProfile.type", container: "seccompProfile.type", annotations: true, fix: "use RuntimeDefault or Localhost, here or for the whole pod"},
	"seccompProfile_restricted":  {pod: "seccompProfile.type", container: "seccompProfile.type", annotations: true, fix: "use RuntimeDefault or Localhost, here or for the whole pod"},
	"sysctls":                    {pod: "sysctls", fix: "remove those sysctls"},
	"windowsHostProcess":         {pod: "windowsOptions.hostProcess", container: "windowsOptions.hostProcess", fix: "remove it"},
}

type part struct {
	field    string
	metadata metav1.ObjectMeta
	spec     corev1.PodSpec
}

func (p place) split(c control, at object.Pod, metadata *metav1.ObjectMeta, spec *corev1.PodSpec) []part {
	var parts []part
	add := func(field string, s corev1.PodSpec) {
		s.OS, s.HostUsers = spec.OS, spec.HostUsers // They relax some rules.
		parts = append(parts, part{field: at.Field + field, spec: s})
	}
	inherited := spec.SecurityContext
	if p.pod != "" {
		add(".securityContext."+p.pod, corev1.PodSpec{SecurityContext: inherited})
		if !c.check(&metav1.ObjectMeta{}, &parts[0].spec).Allowed {
			// Containers are not blamed for what they inherit.
			inherited = &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
		}
	}
	if p.namespaces {
		add(".hostNetwork", corev1.PodSpec{HostNetwork: spec.HostNetwork})
		add(".hostPID", corev1.PodSpec{HostPID: spec.HostPID})
		add(".hostIPC", corev1.PodSpec{HostIPC: spec.HostIPC})
	}
	if p.volumes {
		for i := range spec.Volumes {
			add(fieldpath.Index(".volumes", i)+p.volume, corev1.PodSpec{Volumes: spec.Volumes[i : i+1]})
		}
	}
	eachContainer(spec, func(field string, whole corev1.Container) {
		p.splitContainer(whole, func(inner string, piece corev1.Container) {
			piece.Name = whole.Name
			add(field+inner, corev1.PodSpec{SecurityContext: inherited, Containers: []corev1.Container{piece}})
		})
	})
	if p.annotations {
		for _, key := range slices.Sorted(maps.Keys(metadata.Annotations)) {
			parts = append(parts, part{
				field:    fieldpath.Key(at.MetadataField()+".annotations", key),
				metadata: metav1.ObjectMeta{Annotations: map[string]string{key: metadata.Annotations[key]}},
			})
		}
	}
	return parts
}

func (p place) splitContainer(c corev1.Container, add func(field string, piece corev1.Container)) {
	if p.container != "" {
		add(".securityContext."+p.container, corev1.Container{SecurityContext: c.SecurityContext})
	}
	if p.ports {
		for i := range c.Ports {
			add(fieldpath.Index(".ports", i)+".hostPort", corev1.Container{Ports: c.Ports[i : i+1]})
		}
	}
	if !p.handlers {
		return
	}
	// The rule reads every handler alike, so a liveness probe can carry each.
	handler := func(field string, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
		add(field+".httpGet.host", corev1.Container{LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: get}}})
		add(field+".tcpSocket.host", corev1.Container{LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: socket}}})
	}
	for i, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			handler([]string{".livenessProbe", ".readinessProbe", ".startupProbe"}[i], probe.HTTPGet, probe.TCPSocket)
		}
	}
	if c.Lifecycle != nil {
		for i, hook := range []*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
			if hook != nil {
				handler([]string{".lifecycle.postStart", ".lifecycle.preStop"}[i], hook.HTTPGet, hook.TCPSocket)
			}
		}
	}
}

func eachContainer(spec *corev1.PodSpec, visit func(field string, c corev1.Container)) {
	for i, c := range spec.InitContainers {
		visit(fieldpath.Index(".initContainers", i), c)
	}
	for i, c := range spec.Containers {
		visit(fieldpath.Index(".containers", i), c)
	}
	for i, c := range spec.EphemeralContainers {
		visit(fieldpath.Index(".ephemeralContainers", i), corev1.Container(c.EphemeralContainerCommon))
	}
}
