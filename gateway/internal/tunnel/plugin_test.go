package tunnel

import (
	"fmt"
	"testing"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
)

func TestTheDeployedBackendFillsInWhatTheUserLeavesOut(t *testing.T) {
	target := acceptance.OfValidator(&v1alpha1.Validator{Spec: v1alpha1.ValidatorSpec{
		Backend: &v1alpha1.Backend{Protocol: v1alpha1.ProtocolGRPC, Path: "/deployed"},
	}})
	for options, want := range map[PluginOptions]string{
		{To: ":9000"}: "GRPC localhost:9000/deployed",
		{To: "[::1]:9000", Protocol: "admissionreview"}: "AdmissionReview [::1]:9000/deployed",
		{To: "localhost:9000", Insecure: true}:          "GRPC localhost:9000/deployed with TLS to localhost, unverified: true",
		{To: "http://localhost:80"}:                     "AdmissionReview localhost:80/deployed",
		{To: "https://127.0.0.1:9443/mine"}:             "AdmissionReview 127.0.0.1:9443/mine with TLS to 127.0.0.1, unverified: false",
	} {
		plugin, err := options.Parse()
		if err != nil {
			t.Fatal(err)
		}
		l := newLaptop(Options{Target: target, Plugin: plugin})
		l.pool.Close()
		got := fmt.Sprintf("%s %s%s", l.backend.Protocol, l.backend.Address, l.backend.Path)
		if plugin.tls != nil {
			got += fmt.Sprintf(" with TLS to %s, unverified: %t", plugin.tls.ServerName, plugin.tls.InsecureSkipVerify)
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", options, got, want)
		}
	}
}
