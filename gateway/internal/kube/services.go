package kube

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const byService = "service"

// Unresolved says why a backend's Service cannot be used, or is nil.
func (k *Cache) Unresolved(ref policy.Service) *acceptance.Objection {
	_, fault := servicePort(get[corev1.Service](k.services, ref.Namespace, ref.Name), ref)
	return fault
}

// servicePort finds the port's name, which is how slices refer to it.
func servicePort(service *corev1.Service, ref policy.Service) (string, *acceptance.Objection) {
	if service == nil {
		return "", &acceptance.Objection{Reason: "ServiceNotFound", Message: fmt.Sprintf("spec.backend.service.name: there is no Service %q in namespace %q; create it or correct the name", ref.Name, ref.Namespace)}
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return "", &acceptance.Objection{Reason: "ExternalName", Message: fmt.Sprintf("spec.backend.service.name: Service %q is of type ExternalName; use backend.address, which needs the Tenant's allow.addresses", ref.Name)}
	}
	ports := []int32{}
	for _, port := range service.Spec.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			continue
		}
		if port.Port == ref.Port {
			return port.Name, nil
		}
		ports = append(ports, port.Port)
	}
	return "", &acceptance.Objection{Reason: "PortNotFound", Message: fmt.Sprintf("spec.backend.service.port: Service %q has no TCP port %d; it has %v", ref.Name, ref.Port, ports)}
}

// readyAddresses lists the ready endpoints of one of a Service's ports.
func readyAddresses(service *corev1.Service, ref policy.Service, all []*discoveryv1.EndpointSlice) []string {
	name, fault := servicePort(service, ref)
	if fault != nil {
		return nil
	}
	families := map[discoveryv1.AddressType][]string{}
	for _, slice := range all {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
			return ptr.Deref(p.Name, "") == name && p.Port != nil && ptr.Deref(p.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP
		})
		if i < 0 {
			continue
		}
		for _, e := range slice.Endpoints {
			if len(e.Addresses) > 0 && ptr.Deref(e.Conditions.Ready, true) {
				families[slice.AddressType] = append(families[slice.AddressType], net.JoinHostPort(e.Addresses[0], strconv.Itoa(int(*slice.Ports[i].Port))))
			}
		}
	}
	// A dual-stack Service lists each pod twice, so one family is enough. FQDN
	// slices are never used, because they can name the gateway's own loopback.
	first, second := families[discoveryv1.AddressTypeIPv4], families[discoveryv1.AddressTypeIPv6]
	if len(first) == 0 || (len(second) > 0 && len(service.Spec.IPFamilies) > 0 && service.Spec.IPFamilies[0] == corev1.IPv6Protocol) {
		first = second
	}
	slices.Sort(first)
	return slices.Compact(first)
}

// Endpoints returns the ready addresses of some Services.
func (k *Cache) Endpoints(refs []policy.Service) map[policy.Service][]string {
	endpoints := make(map[policy.Service][]string, len(refs))
	for _, ref := range refs {
		// It fails only for an index that does not exist.
		items, _ := k.slices.ByIndex(byService, ref.Namespace+"/"+ref.Name)
		endpoints[ref] = readyAddresses(get[corev1.Service](k.services, ref.Namespace, ref.Name), ref, typed[*discoveryv1.EndpointSlice](items))
	}
	return endpoints
}

func (k *Cache) serviceChanged(before, after *corev1.Service) {
	for _, service := range []*corev1.Service{before, after} {
		if service != nil {
			k.ServiceChanged.Publish(types.NamespacedName{Namespace: service.Namespace, Name: service.Name})
		}
	}
}

func (k *Cache) sliceChanged(before, after *discoveryv1.EndpointSlice) {
	for _, slice := range []*discoveryv1.EndpointSlice{before, after} {
		if slice != nil {
			k.ServiceChanged.Publish(types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]})
		}
	}
}

func indexSlice(item any) ([]string, error) {
	if slice, ok := item.(*discoveryv1.EndpointSlice); ok {
		return []string{slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]}, nil
	}
	return nil, nil
}

// Endpoints reads the ready addresses of some Services once, for a command
// that calls backends itself. A Service that does not exist has none.
func (c *Client) Endpoints(ctx context.Context, refs []policy.Service) (map[policy.Service][]string, error) {
	endpoints := make(map[policy.Service][]string, len(refs))
	for _, ref := range refs {
		service, err := c.CoreV1().Services(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading Service %s/%s: %w", ref.Namespace, ref.Name, err)
		}
		found, err := c.DiscoveryV1().EndpointSlices(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + ref.Name})
		if err != nil {
			return nil, fmt.Errorf("listing the EndpointSlices of Service %s/%s: %w", ref.Namespace, ref.Name, err)
		}
		all := make([]*discoveryv1.EndpointSlice, len(found.Items))
		for i := range all {
			all[i] = &found.Items[i]
		}
		endpoints[ref] = readyAddresses(service, ref, all)
	}
	return endpoints, nil
}
