package install

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/uninstall"
)

func (in *installation) readLogs() string {
	return fmt.Sprintf("See why with: kubectl -n %s logs deployment/usher", in.namespace)
}

// checkGateway looks for a leader that is free to write, and at the pods.
func (in *installation) checkGateway(ctx context.Context) (findings []finding, err error) {
	raised, err := uninstall.NewSignal(in.client.CoreV1(), in.namespace).Raised(ctx)
	if err != nil {
		return nil, err
	}
	if raised {
		findings = append(findings, fault("Finish removing Usher, or run: usher uninstall --undo", "an uninstall has begun, so the gateway writes no entries"))
	}
	leader, err := in.leader(ctx)
	if err != nil {
		return findings, err
	}
	if leader == "" {
		findings = append(findings, fault(in.readLogs(), "no replica holds the Lease %s/usher, so entries, status and certificates are not kept", in.namespace))
	}
	findings = orElse(findings, ok("%s leads", leader))

	deployments, err := in.client.AppsV1().Deployments(in.namespace).List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=usher"})
	if err != nil {
		return findings, err
	}
	for _, d := range deployments.Items {
		describe := fmt.Sprintf("See why with: kubectl -n %s describe deployment/%s", in.namespace, d.Name)
		switch ready, want := d.Status.ReadyReplicas, *d.Spec.Replicas; {
		case ready == 0 && (want > 0 || d.Name == deploymentName):
			findings = append(findings, fault(describe, "the Deployment %s has no ready pod", d.Name))
		case ready < want:
			findings = append(findings, warning(describe, "the Deployment %s has %d of %d pods ready", d.Name, ready, want))
		case want == 1:
			findings = append(findings, warning("Give it two replicas.", "the Deployment %s has one pod, so losing its node is an outage", d.Name))
		}
	}
	return findings, nil
}

// supplied names the Secrets that hold certificates from another issuer.
type supplied struct{ serving, plugins string }

// suppliedSecrets reads them from the volumes that the chart names.
func (in *installation) suppliedSecrets(ctx context.Context) (s supplied, err error) {
	deployment, err := in.client.AppsV1().Deployments(in.namespace).Get(ctx, deploymentName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return s, err
	}
	for _, volume := range deployment.Spec.Template.Spec.Volumes {
		switch {
		case volume.Secret == nil:
		case volume.Name == "serving":
			s.serving = volume.Secret.SecretName
		case volume.Name == "plugins":
			s.plugins = volume.Secret.SecretName
		}
	}
	return s, nil
}
