package cluster

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const byService = "service"

// Unresolved says why a backend's Service cannot be used.
type Unresolved struct {
	Reason, Message string
}

// Resolve returns what is wrong with a reference to a Service, or nil.
func (s *Source) Resolve(ref backend.Service) *Unresolved {
	_, fault := servicePort(get[corev1.Service](s.stores.services, ref.Namespace, ref.Name), ref)
	return fault
}

// servicePort finds the port's name, which is how slices refer to it.
func servicePort(service *corev1.Service, ref backend.Service) (string, *Unresolved) {
	if service == nil {
		return "", &Unresolved{"ServiceNotFound", fmt.Sprintf("spec.backend.service.name: there is no Service %q in namespace %q; create it or correct the name", ref.Name, ref.Namespace)}
	}
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return "", &Unresolved{"ExternalName", fmt.Sprintf("spec.backend.service.name: Service %q is of type ExternalName; use backend.address, which needs the Tenant's allow.addresses", ref.Name)}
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
	return "", &Unresolved{"PortNotFound", fmt.Sprintf("spec.backend.service.port: Service %q has no TCP port %d; it has %v", ref.Name, ref.Port, ports)}
}

// readyAddresses lists the ready endpoints of one of a Service's ports.
func readyAddresses(service *corev1.Service, ref backend.Service, all []*discoveryv1.EndpointSlice) []string {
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

// feedEndpoints gives the pool the addresses of these Services, and no others.
func (s *Source) feedEndpoints(refs []backend.Service) {
	// Stored first, so that a change during the reads below is not missed.
	used := make(map[types.NamespacedName]bool, len(refs))
	for _, ref := range refs {
		used[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}] = true
	}
	s.usedServices.Store(&used)

	endpoints := make(map[backend.Service][]string, len(refs))
	for _, ref := range refs {
		if _, done := endpoints[ref]; done {
			continue
		}
		// It fails only for an index that does not exist.
		items, _ := s.stores.slices.ByIndex(byService, ref.Namespace+"/"+ref.Name)
		endpoints[ref] = readyAddresses(get[corev1.Service](s.stores.services, ref.Namespace, ref.Name), ref, typed[discoveryv1.EndpointSlice](items))
	}
	s.opts.Pool.SetEndpoints(endpoints)
}

func (s *Source) touchService(namespace, name string) {
	if used := s.usedServices.Load(); used != nil && (*used)[types.NamespacedName{Namespace: namespace, Name: name}] {
		s.servicesDirty.Raise()
	}
}

func (s *Source) serviceChanged(before, after *corev1.Service) {
	for _, service := range []*corev1.Service{before, after} {
		if service != nil {
			s.touchService(service.Namespace, service.Name)
		}
	}
}

func (s *Source) sliceChanged(before, after *discoveryv1.EndpointSlice) {
	for _, slice := range []*discoveryv1.EndpointSlice{before, after} {
		if slice != nil {
			s.touchService(slice.Namespace, slice.Labels[discoveryv1.LabelServiceName])
		}
	}
}

func indexSlice(item any) ([]string, error) {
	if slice, ok := item.(*discoveryv1.EndpointSlice); ok {
		return []string{slice.Namespace + "/" + slice.Labels[discoveryv1.LabelServiceName]}, nil
	}
	return nil, nil
}

// slim drops what the gateway never reads, since it caches every Namespace,
// Service and EndpointSlice of the cluster.
func slim(item any) (any, error) {
	identity := func(m metav1.ObjectMeta) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, ResourceVersion: m.ResourceVersion}
	}
	switch o := item.(type) {
	case *metav1.PartialObjectMetadata:
		slimMeta(&o.ObjectMeta)
	case *corev1.Service:
		*o = corev1.Service{ObjectMeta: identity(o.ObjectMeta), Spec: corev1.ServiceSpec{Type: o.Spec.Type, Ports: o.Spec.Ports, IPFamilies: o.Spec.IPFamilies}}
	case *discoveryv1.EndpointSlice:
		service := o.Labels[discoveryv1.LabelServiceName]
		o.ObjectMeta = identity(o.ObjectMeta)
		o.Labels = map[string]string{discoveryv1.LabelServiceName: service}
		for i, e := range o.Endpoints {
			o.Endpoints[i] = discoveryv1.Endpoint{Addresses: e.Addresses, Conditions: discoveryv1.EndpointConditions{Ready: e.Conditions.Ready}}
		}
	}
	return item, nil
}

// ServiceOf returns the Service behind a validator, if its backend is one.
func ServiceOf(v *policy.Validator) (backend.Service, bool) {
	return backend.Service{Namespace: v.Backend.Namespace, Name: v.Backend.Service, Port: v.Backend.Port}, v.Backend.Service != ""
}

// Services lists the Services behind some validators, each once.
func Services(validators []*policy.Validator) []backend.Service {
	refs := map[backend.Service]bool{}
	for _, v := range validators {
		if ref, ok := ServiceOf(v); ok {
			refs[ref] = true
		}
	}
	return slices.Collect(maps.Keys(refs))
}

// Endpoints reads the ready addresses of some Services once, for a command
// that calls backends itself. A Service that does not exist has none.
func (c *Client) Endpoints(ctx context.Context, refs []backend.Service) (map[backend.Service][]string, error) {
	endpoints := make(map[backend.Service][]string, len(refs))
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
