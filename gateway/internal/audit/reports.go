package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	reportsv1 "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const (
	reportGroup = "openreports.io"
	source      = "usher"

	// runLabel tells this audit's reports from those of earlier ones.
	runLabel           = "usher.dev/audit-run"
	resourceAnnotation = "usher.dev/resource"

	// A report stays far below the size of object that etcd takes, even when
	// escaping makes its text several times longer.
	maxReportResults = 500
	maxReportBytes   = 192 << 10
)

// Reports writes findings as OpenReports: one Report for each namespace and
// resource that has some, or several where they are many. It holds one at a time.
type Reports struct {
	lister    lister
	namespace string
	run       string
	started   time.Time

	open  *reportsv1.Report
	bytes int
	// key is the open report's, and parts counts those written for each.
	key   reportKey
	parts map[reportKey]int
	gaps  []Gap
}

type reportKey struct{ resource, namespace string }

func reportResource(namespaced bool) schema.GroupVersionResource {
	if namespaced {
		return schema.GroupVersionResource{Group: reportGroup, Version: "v1alpha1", Resource: "reports"}
	}
	return schema.GroupVersionResource{Group: reportGroup, Version: "v1alpha1", Resource: "clusterreports"}
}

// NewReports fails if the cluster cannot hold reports. With a namespace it
// touches no others.
func NewReports(client discovery.DiscoveryInterface, namespace string, now time.Time) (*Reports, error) {
	_, err := client.ServerResourcesForGroupVersion(reportResource(true).GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the cluster does not serve %s: install the OpenReports CRDs, or leave out --write-reports", reportResource(true).GroupVersion())
	}
	if err != nil {
		return nil, fmt.Errorf("looking for the OpenReports CRDs: %w", err)
	}
	return &Reports{
		lister: lister{client.RESTClient(), 20}, namespace: namespace,
		run: string(uuid.NewUUID()), started: now, parts: map[reportKey]int{},
	}, nil
}

// Add takes a page of results. Lists come sorted by namespace, so a report is
// complete when the next namespace starts.
func (r *Reports) Add(ctx context.Context, t *Target, objects []Object) {
	for i := range objects {
		o := &objects[i]
		if key := (reportKey{t.Name(), o.Namespace}); r.open == nil || key != r.key {
			r.flush(ctx)
			r.key = key
		}
		for _, outcome := range o.Outcomes {
			switch outcome.Verdict {
			case verdict.Pass:
				r.open.Summary.Pass++
			case verdict.NotApplicable:
				r.open.Summary.Skip++
			default:
			}
		}
		for _, f := range o.Findings() {
			if len(r.open.Results) >= maxReportResults || r.bytes >= maxReportBytes {
				r.flush(ctx)
			}
			r.add(o, f)
		}
	}
}

func (r *Reports) add(o *Object, f Finding) {
	switch f.Result {
	case Fail:
		r.open.Summary.Fail++
	case Warn:
		r.open.Summary.Warn++
	default:
		r.open.Summary.Error++
	}
	properties := map[string]string{"mode": string(f.Mode)}
	if f.Fix != "" {
		properties["fix"] = f.Fix
	}
	r.bytes += len(f.Text()) + len(f.Fix) + len(f.Rule) + len(f.Name)
	r.open.Results = append(r.open.Results, reportsv1.ReportResult{
		Source: source, Policy: f.Validator, Rule: f.Rule, Result: reportsv1.Result(f.Result), Scored: true,
		Description: f.Text(), Properties: properties, Timestamp: metav1.Timestamp{Seconds: r.started.Unix()},
		Subjects: []corev1.ObjectReference{{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.UID)}},
	})
}

// flush writes the open report, if it has results, and opens another.
func (r *Reports) flush(ctx context.Context) {
	report, key := r.open, r.key
	r.open, r.bytes = &reportsv1.Report{Source: source}, 0
	if report == nil || len(report.Results) == 0 {
		return
	}
	r.parts[key]++
	resource := reportResource(key.namespace != "")
	if report.APIVersion, report.Kind = resource.GroupVersion().String(), "Report"; key.namespace == "" {
		report.Kind = "ClusterReport" // It has the same fields.
	}
	report.ObjectMeta = metav1.ObjectMeta{
		Name: "usher-" + key.resource + "-" + strconv.Itoa(r.parts[key]), Namespace: key.namespace,
		Labels:      map[string]string{"app.kubernetes.io/managed-by": source, runLabel: r.run},
		Annotations: map[string]string{resourceAnnotation: key.resource},
	}
	body, err := json.Marshal(report)
	if err == nil {
		err = r.lister.request("PATCH", resource, key.namespace).Name(report.Name).
			SetHeader("Content-Type", string(types.ApplyPatchType)).
			Param("fieldManager", "usher-audit").Param("force", "true").Body(body).Do(ctx).Error()
	}
	// A namespace that is going away needs no report.
	if err != nil && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) &&
		!slices.ContainsFunc(r.gaps, func(g Gap) bool { return g.Subject == key.resource }) {
		r.gaps = append(r.gaps, Gap{Subject: key.resource, Reason: "a report was not written: " + err.Error(), Failed: true})
	}
}

// Finish writes the last report, and deletes those of earlier audits. It keeps
// the ones for a resource that this audit failed on, as they are the latest word.
// It returns the gaps with its own added.
func (r *Reports) Finish(ctx context.Context, gaps []Gap) []Gap {
	r.flush(ctx)
	gaps = slices.Concat(gaps, r.gaps)
	for _, namespaced := range []bool{true, false} {
		if !namespaced && r.namespace != "" {
			continue
		}
		resource := reportResource(namespaced)
		if err := r.prune(ctx, resource, gaps); err != nil {
			gaps = append(gaps, Gap{Subject: resource.GroupResource().String(), Reason: "old reports were not deleted: " + err.Error(), Failed: true})
		}
	}
	return gaps
}

func (r *Reports) prune(ctx context.Context, resource schema.GroupVersionResource, gaps []Gap) error {
	stale := func() *rest.Request {
		return r.lister.request("GET", resource, r.namespace).Param("labelSelector", runLabel+","+runLabel+"!="+r.run)
	}
	return r.lister.pages(ctx, stale, func(items []json.RawMessage) error {
		for _, item := range items {
			var report metav1.PartialObjectMetadata
			if err := json.Unmarshal(item, &report); err != nil {
				return err
			}
			about := schema.ParseGroupResource(report.Annotations[resourceAnnotation])
			if slices.ContainsFunc(gaps, func(g Gap) bool {
				return g.Failed && (g.Subject == about.String() || strings.HasPrefix(g.Subject, about.Group+"/"))
			}) {
				continue
			}
			if err := r.lister.request("DELETE", resource, report.Namespace).Name(report.Name).Do(ctx).Error(); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}
