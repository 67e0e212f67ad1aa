package kube

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/usher-gateway/usher/gateway/internal/rules"
)

const discoveryTimeout = 5 * time.Second

// Served asks the API server for its resources. Those of an aggregated API that
// is down are taken from before. With an error it returns before.
func (c *Client) Served(ctx context.Context, before rules.Served) (rules.Served, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	_, lists, err := discovery.ToDiscoveryInterfaceWithContext(c.Discovery()).ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return before, err
	}
	served := rules.Served{}
	for _, list := range lists {
		if gv, err := schema.ParseGroupVersion(list.GroupVersion); err == nil {
			for _, r := range list.APIResources {
				served.Add(gv, r.Name)
			}
		}
	}
	for gv := range failed {
		for name, versions := range before {
			if name.Group == gv.Group && slices.Contains(versions, gv.Version) {
				served.Add(gv, name.Resource)
			}
		}
	}
	return served, nil
}
