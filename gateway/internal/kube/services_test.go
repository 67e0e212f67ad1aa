package kube

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func TestReadyAddressesUseTheTargetPortAndNoNames(t *testing.T) {
	const ports = `"ports": [{"name": "metrics", "port": 80, "protocol": "TCP"}, {"name": "grpc", "port": 9000, "protocol": "TCP"}]`
	all := *decoded[[]*discoveryv1.EndpointSlice](t, `[
		{"addressType": "IPv4", "ports": [{"name": "metrics", "port": 8080}, {"name": "grpc", "port": 19000}], "endpoints": [
			{"addresses": ["192.0.2.2"], "conditions": {"ready": true}}, {"addresses": ["192.0.2.1"]}, {"addresses": ["192.0.2.3"], "conditions": {"ready": false}}]},
		{"addressType": "IPv4", "ports": [{"name": "grpc", "port": 19000}], "endpoints": [{"addresses": ["192.0.2.1"]}]},
		{"addressType": "IPv6", "ports": [{"name": "grpc", "port": 19000}], "endpoints": [{"addresses": ["2001:db8::1"]}]},
		{"addressType": "FQDN", "ports": [{"name": "grpc", "port": 8443}], "endpoints": [{"addresses": ["localhost"]}]}]`)
	for _, c := range []struct {
		spec   string
		slices []*discoveryv1.EndpointSlice
		want   []string
	}{
		{ports, all, []string{"192.0.2.1:19000", "192.0.2.2:19000"}},
		{ports + `, "ipFamilies": ["IPv6", "IPv4"]`, all, []string{"[2001:db8::1]:19000"}},
		{ports, all[3:], nil},
		{ports + `, "type": "ExternalName"`, all, nil},
		{`"ports": [{"name": "grpc", "port": 9000, "protocol": "UDP"}]`, all, nil},
	} {
		if got := readyAddresses(decoded[corev1.Service](t, `{"spec": {`+c.spec+`}}`), policy.Service{Port: 9000}, c.slices); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", c.spec, got, c.want)
		}
	}
}
