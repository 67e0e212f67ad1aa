package cluster

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
)

func store[T any](b *testing.B, into toolscache.Indexer, format string, args ...any) {
	b.Helper()
	object := new(Stored[T])
	if err := json.Unmarshal(fmt.Appendf(nil, format, args...), object); err != nil {
		b.Fatal(err)
	}
	if err := into.Add(object); err != nil {
		b.Fatal(err)
	}
}

func liveMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkCompile is what one edit costs a replica, and what the objects and
// their View hold, with ten accepted Validators a tenant.
func BenchmarkCompile(b *testing.B) {
	const condition = `{"type": "Accepted", "status": "True", "reason": "Accepted", "message": "the spec is valid and within the tenant's grants", "observedGeneration": 1},`
	conditions := strings.TrimSuffix(strings.Repeat(condition, 6), ",")
	for _, tenants := range []int{50, 500} {
		b.Run(fmt.Sprint(10*tenants, " validators"), func(b *testing.B) {
			client, err := NewClient(&rest.Config{Host: "127.0.0.1:1"})
			if err != nil {
				b.Fatal(err)
			}
			pool := backend.NewPool(backend.Options{})
			defer pool.Close()
			s := NewSource(client, Options{Pool: pool, Logger: slog.New(slog.DiscardHandler), FactsChanged: func() {}})
			for _, w := range s.watched() {
				if w.store != nil {
					*w.store = toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, w.indexers)
				}
			}
			empty := liveMiB()
			for t := range tenants {
				store[v1alpha1.Tenant](b, s.stores.tenants, `{"metadata": {"name": "team-%[1]d"}, "spec": {"registrationNamespaces": ["policy-%[1]d"]}}`, t)
				for v := range 10 {
					spec := fmt.Sprintf(`{"check": "images", "params": {"allowedRegistries": ["r%d-%d.example.com"]}, "match": {"workloads": true,
						"rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE", "UPDATE"]}]}}`, t, v)
					store[v1alpha1.Validator](b, s.stores.validators, `{"metadata": {"namespace": "policy-%[1]d", "name": "v%[2]d", "uid": "%[1]d-%[2]d", "generation": 1},
						"spec": %[3]s, "status": {"observedGeneration": 1, "acceptedSpec": %[3]s, "conditions": [%[4]s]}}`, t, v, spec, conditions)
				}
			}
			stored := liveMiB()
			s.view.Store(s.compile())
			b.ReportAllocs()
			for b.Loop() {
				s.view.Store(s.compile())
			}
			b.ReportMetric(stored-empty, "stored-MiB")
			b.ReportMetric(liveMiB()-stored, "compiled-MiB")
			if n := len(s.Snapshot().Validators()); n != 10*tenants {
				b.Fatalf("%d are in force", n)
			}
		})
	}
}
