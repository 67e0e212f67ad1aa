// Package uninstall holds the signal that tells running replicas to stop
// repairing what an uninstall removes, and the owner whose deletion takes their
// objects along. It imports only Kubernetes' libraries.
//
// The signal is an annotation on the gateway's ServiceAccount. Every way of
// removing Usher deletes that object, so a later install starts without it.
package uninstall

import (
	"context"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// ServiceAccount is the object, in the gateway's namespace, that carries the signal.
	ServiceAccount = "usher"
	// Annotation is the signal. Its value is the time at which the uninstall began.
	Annotation = "usher.dev/uninstalling"
)

// Signal reads the signal. It is safe for concurrent use.
type Signal struct {
	accounts corev1client.ServiceAccountInterface
	raised   atomic.Bool
}

// NewSignal returns the signal of the gateway in namespace.
func NewSignal(client corev1client.ServiceAccountsGetter, namespace string) *Signal {
	return &Signal{accounts: client.ServiceAccounts(namespace)}
}

// Raised says whether Usher is being removed. Call it just before a write, and
// write nothing if it returns true or an error.
//
// It reads live, because a watch could deliver a deletion ahead of the
// annotation that came before it. Once raised, the signal outlasts the
// ServiceAccount, and ends only when one exists without the annotation.
func (s *Signal) Raised(ctx context.Context) (bool, error) {
	account, err := s.accounts.Get(ctx, ServiceAccount, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return s.raised.Load(), nil
	}
	if err != nil {
		return false, fmt.Errorf("checking for an uninstall: %w", err)
	}
	_, raised := account.Annotations[Annotation]
	s.raised.Store(raised)
	return raised, nil
}
