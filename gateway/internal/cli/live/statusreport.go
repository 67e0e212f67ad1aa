package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// statusReport is the output of `usher status`.
type statusReport struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace is empty when the report covers all.
	Namespace    string             `json:"namespace,omitempty"`
	Tenants      []tenantReport     `json:"tenants"`
	Validators   []validatorReport  `json:"validators"`
	BreakGlasses []breakGlassReport `json:"breakGlasses,omitempty"`
	Watch        *watchReport       `json:"watch,omitempty"`
}

// health is whether something works, and if not, why.
type health struct {
	Ready    bool     `json:"ready"`
	Reason   string   `json:"reason,omitempty"`
	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

type tenantReport struct {
	Name       string `json:"name"`
	Contact    string `json:"contact,omitempty"`
	Cluster    bool   `json:"cluster"`
	Validators int32  `json:"validators"`
	health
}

type validatorReport struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	// Namespace, Kind and health are empty for a validator that is known only by its figures.
	Namespace      string                 `json:"namespace,omitempty"`
	Kind           string                 `json:"kind,omitempty"`
	Mode           v1alpha1.Mode          `json:"mode,omitempty"`
	FailurePolicy  v1alpha1.FailurePolicy `json:"failurePolicy,omitempty"`
	RolloutPercent *int32                 `json:"rolloutPercent,omitempty"`
	Degraded       bool                   `json:"degraded,omitempty"`
	*health
	Figures *figuresReport `json:"figures,omitempty"`
}

func (v *validatorReport) id() string { return cmp.Or(v.Tenant, "<none>") + "/" + v.Name }

type breakGlassReport struct {
	Name string `json:"name"`
	v1alpha1.BreakGlassSpec
}

func (c *cluster) readStatus(ctx context.Context) (*statusReport, error) {
	report := &statusReport{APIVersion: v1alpha1.GroupVersion.String(), Kind: "StatusReport", Tenants: []tenantReport{}, Validators: []validatorReport{}}
	if c.explicit {
		report.Namespace = c.namespace
	}
	found, err := c.registrations(ctx, report.Namespace)
	if apierrors.IsForbidden(err) && !c.explicit {
		report.Namespace = c.namespace
		found, err = c.registrations(ctx, c.namespace)
	}
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("you may not read Validators in namespace %s: pass -n with your team's registration namespace", c.namespace)
	}
	if err != nil {
		return nil, err
	}
	for _, r := range found {
		report.Validators = append(report.Validators, reportValidator(r))
	}
	slices.SortStableFunc(report.Validators, byID)

	// A team's user may read neither of these.
	var tenants v1alpha1.TenantList
	if err := c.client.List(ctx, &tenants); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing Tenants: %w", err)
	}
	for i := range tenants.Items {
		if t := &tenants.Items[i]; report.Namespace == "" || slices.Contains(t.Spec.RegistrationNamespaces, report.Namespace) {
			h := healthOf(t.Generation, t.Status.ObservedGeneration, t.Status.Conditions, t.Status.Warnings, v1alpha1.ConditionConflicted)
			report.Tenants = append(report.Tenants, tenantReport{t.Name, t.Spec.Contact, t.Spec.Scope.Cluster, t.Status.Validators, h})
		}
	}
	var glasses v1alpha1.BreakGlassList
	if err := c.client.List(ctx, &glasses); err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing BreakGlasses: %w", err)
	}
	for i := range glasses.Items {
		if g := &glasses.Items[i]; time.Now().Before(g.Spec.ExpiresAt.Time) {
			report.BreakGlasses = append(report.BreakGlasses, breakGlassReport{g.Name, g.Spec})
		}
	}
	return report, nil
}

func byID(a, b validatorReport) int {
	return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Name, b.Name))
}

func reportValidator(r registration) validatorReport {
	status, spec := r.status, r.spec
	if r.accepted != nil && meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionAccepted) {
		// A broken edit leaves the accepted spec in force.
		spec = r.accepted
	}
	v := validatorReport{
		Tenant: status.Tenant, Name: r.object.GetName(), Namespace: r.object.GetNamespace(), Kind: r.kind,
		Mode: spec.Mode, FailurePolicy: spec.FailurePolicy,
		Degraded: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionDegraded),
		health:   new(healthOf(r.object.GetGeneration(), status.ObservedGeneration, status.Conditions, status.Warnings, v1alpha1.ConditionDegraded)),
	}
	if rollout := status.Rollout; rollout != nil && spec.Rollout != nil && spec.Mode == v1alpha1.ModeEnforce {
		v.RolloutPercent = &rollout.Percent
		if rollout.Halted {
			v.Warnings = append(slices.Clone(v.Warnings), "the rollout has halted: "+rollout.Message)
		}
	}
	return v
}

// healthOf reads conditions. fault is the type of one that means trouble when
// it is true, even beside Ready.
func healthOf(generation, observed int64, conditions []metav1.Condition, warnings []string, fault string) health {
	h := health{Warnings: warnings}
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	switch trouble := meta.FindStatusCondition(conditions, fault); {
	case ready == nil || observed != generation:
		h.Reason, h.Message = v1alpha1.ReasonPending, "no gateway has seen this version yet; if that lasts, run `usher doctor`"
	case ready.Status != metav1.ConditionTrue:
		h.Reason, h.Message = ready.Reason, ready.Message
	case trouble != nil && trouble.Status == metav1.ConditionTrue:
		h.Ready, h.Reason, h.Message = true, trouble.Reason, trouble.Message
	default:
		h.Ready = true
	}
	return h
}
