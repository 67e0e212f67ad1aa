package cluster

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
)

const (
	discoveryInterval = time.Minute
	// discoveryWhileMissing is shorter, since a CRD often follows its Validator.
	discoveryWhileMissing = 5 * time.Second
	// discoveryPause keeps a tenant that names ever new resources from setting the pace.
	discoveryPause   = 250 * time.Millisecond
	discoveryTimeout = 5 * time.Second
)

// A catalogue lists the versions of each resource that the API server serves.
// It also has each under the group * and the resource *. It is never changed.
type catalogue map[schema.GroupResource][]string

func (c catalogue) versions(group, resource string) []string {
	if group == "*" || resource == "*" {
		return nil
	}
	return c[schema.GroupResource{Group: group, Resource: resource}]
}

// convertible lists the resources that have several versions.
func (c catalogue) convertible() []schema.GroupResource {
	var all []schema.GroupResource
	for key := range c {
		if len(c.versions(key.Group, key.Resource)) > 1 && !strings.Contains(key.Resource, "/") {
			all = append(all, key)
		}
	}
	slices.SortFunc(all, func(a, b schema.GroupResource) int { return strings.Compare(a.String(), b.String()) })
	return all
}

// readCatalogue takes from before what an aggregated API that is down would have said.
func readCatalogue(ctx context.Context, client discovery.DiscoveryInterface, before catalogue) (catalogue, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	_, lists, err := discovery.ToDiscoveryInterfaceWithContext(client).ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return before, err
	}
	c := catalogue{}
	add := func(gv schema.GroupVersion, resource string) {
		for _, key := range []schema.GroupResource{{Group: gv.Group, Resource: resource}, {Group: "*", Resource: resource}, {Group: gv.Group, Resource: "*"}, {Group: "*", Resource: "*"}} {
			if i, found := slices.BinarySearch(c[key], gv.Version); !found {
				c[key] = slices.Insert(c[key], i, gv.Version)
			}
		}
	}
	for _, list := range lists {
		if gv, err := schema.ParseGroupVersion(list.GroupVersion); err == nil {
			for _, r := range list.APIResources {
				parent, _, _ := strings.Cut(r.Name, "/")
				add(gv, r.Name)
				add(gv, parent)
			}
		}
	}
	for gv := range failed {
		for key, versions := range before {
			if key.Group == gv.Group && slices.Contains(versions, gv.Version) {
				add(gv, key.Resource)
			}
		}
	}
	return c, nil
}

// served keeps the catalogue. It polls, because watching every CRD would cost
// more memory than all else that the gateway holds.
type served struct {
	client  discovery.DiscoveryInterface
	changed func(recompile bool)
	log     *slog.Logger
	stale   wake.Signal

	mu    sync.Mutex
	known catalogue
	// missed holds what was looked for in vain since the last refresh began,
	// and confirmed what had been before it.
	missed, confirmed map[string]bool
}

func (d *served) catalogue() catalogue {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.known
}

// Served returns the versions of a resource, or of resource/subresource. The
// group or the resource may be *. It returns false if nothing is known.
func (s *Source) Served(group, resource string) ([]string, bool) {
	known := s.served.catalogue()
	return known[schema.GroupResource{Group: group, Resource: resource}], known != nil
}

// Missed reports that something, under any name, is not served. It returns
// false if that may be out of date, and then FactsChanged soon follows.
func (s *Source) Missed(name string) bool {
	d := &s.served
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.missed == nil {
		d.missed = map[string]bool{}
	}
	if d.missed[name] = true; !d.confirmed[name] {
		d.stale.Raise()
	}
	return d.confirmed[name]
}

func (d *served) run(ctx context.Context) {
	for interval := discoveryWhileMissing; d.stale.Wait(ctx, time.Now().Add(interval)); wake.Pause(ctx, discoveryPause) {
		if interval = discoveryInterval; !d.refresh(ctx) {
			interval = discoveryWhileMissing
		}
	}
}

// refresh returns whether all is well: the API server answered, and nothing was missed.
func (d *served) refresh(ctx context.Context) bool {
	d.mu.Lock()
	before, missed := d.known, d.missed
	d.missed = nil
	d.mu.Unlock()

	after, err := readCatalogue(ctx, d.client, before)
	if err != nil {
		d.log.Debug("could not list the served resources", "error", err)
	}
	d.mu.Lock()
	d.known, d.confirmed = after, missed
	d.mu.Unlock()
	if changed := !reflect.DeepEqual(before, after); changed || len(missed) > 0 {
		d.changed(changed)
	}
	return err == nil && len(missed) == 0
}
