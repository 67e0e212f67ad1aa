package live

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

func TestBadInputIsRefusedBeforeAnyConnection(t *testing.T) {
	for line, want := range map[string]string{
		"dev":                                 "name one Validator",
		"dev a":                               "give HOST:PORT",
		"dev a --to 9000":                     "give HOST:PORT",
		"dev a --to localhost:99999":          "give HOST:PORT",
		"dev a --to ftp://localhost:1":        "give HOST:PORT",
		"dev a --to :1 --protocol rest":       "use GRPC or AdmissionReview",
		"dev a --to :1 --for 48h":             "from 1s to 12h",
		"dev a --to :1 --to-ca-file live.crt": "--to-ca-file",
		"dev a --to http://localhost:1 --to-insecure-skip-tls-verify": "use https",
		"explain":                 "usher explain -f",
		"explain -f missing.yaml": "missing.yaml",
		"explain -f -":            "holds no object",
		"status --interval 0s":    "at least 100ms",
		"status --gateway-url http://localhost:8443": "must be like https://",
	} {
		args := strings.Fields(line)
		for _, cmd := range Commands() {
			if cmd.Name() != args[0] {
				continue
			}
			cmd.SetArgs(args[1:])
			cmd.SetIn(strings.NewReader("# nothing\n"))
			cmd.SetOut(io.Discard)
			cmd.SetErr(io.Discard)
			if err := cmd.Execute(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", line, err, want)
			}
		}
	}
}

func TestFiguresAddUpAcrossReplicasAndAge(t *testing.T) {
	tally := func(n uint64, took time.Duration) []*tunnelv1.Tally {
		return []*tunnelv1.Tally{{Validator: "games/a", Calls: n, Latency: map[uint32]uint64{tunnelv1.Bucket(took): n}}}
	}
	var w window
	now := time.Unix(1000, 0)
	w.add(now, tally(980, time.Millisecond))
	w.add(now, tally(20, 300*time.Millisecond))
	sums, _ := w.sum(now)
	if f := sums["games/a"]; f.PerSecond != 1000 || f.P99Seconds < 0.3 || f.P99Seconds > 0.3*1.19 {
		t.Errorf("two replicas in one second: %+v", f)
	}

	now = now.Add(windowLength)
	w.add(now, tally(60, time.Millisecond))
	sums, _ = w.sum(now)
	if f := sums["games/a"]; f.PerSecond != 2 || f.P99Seconds > 0.002 {
		t.Errorf("a window later: %+v", f)
	}
}

func TestExplainNeverClaimsMoreThanItHeard(t *testing.T) {
	w := &write{question: &tunnelv1.Question{Operation: "CREATE"}}
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "a", errors.New("quota"))
	for name, c := range map[string]struct {
		sendErr  error
		heardAll bool
		refused  uint32
		want     string
		exit     command.Exit
	}{
		"no call":           {nil, true, 0, "never called the gateway, although rules cover", 0},
		"a missing replica": {nil, false, 0, "may have gone to a replica that did not answer", command.Undecided},
		"an early refusal":  {forbidden, true, 0, "refused before it got this far", command.Negative},
		"a refused call":    {apierrors.NewInternalError(errors.New("failed calling webhook")), true, 1, "--client-ca", command.Undecided},
	} {
		var report objectReport
		report.fill(w, c.sendErr, nil, []*tunnelv1.Explanation{{
			InScope: true, Refused: c.refused, Rules: []*tunnelv1.Phase{{Rows: []*tunnelv1.Row{{Validator: "games/a"}}}},
		}}, c.heardAll)
		text := report.text(false)
		if !strings.Contains(text, c.want) || report.exit() != c.exit || !c.heardAll && strings.Contains(text, "never called") {
			t.Errorf("%s: exit %d with\n%s", name, report.exit(), text)
		}
	}
}

func TestOtherPeoplesTextCannotDriveTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\tb\r\u202e"
	explained := objectReport{Operation: "CREATE", Name: hostile, Message: hostile, Warnings: []string{hostile}, Validators: []rowReport{{
		Validator: "games/a", Detail: hostile, resultReport: reportResult(&pluginv1.Result{Violations: []*pluginv1.Violation{{Message: hostile}}}),
	}}}
	status := statusReport{Tenants: []tenantReport{{Contact: hostile}}, Validators: []validatorReport{{health: &health{Message: hostile, Warnings: []string{hostile}}}}}
	if text := explained.text(false) + status.text(); strings.ContainsAny(text, "\x1b\t\r\u202e") {
		t.Errorf("%q", text)
	}
}

func TestStatusShowsWhatIsInForce(t *testing.T) {
	condition := func(kind string, status metav1.ConditionStatus, reason string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: status, Reason: reason}
	}
	for want, status := range map[string]v1alpha1.RegistrationStatus{
		"Audit - no Pending": {ObservedGeneration: 1, Conditions: []metav1.Condition{condition("Ready", "True", "Ready")}},
		"Enforce - no Invalid": {ObservedGeneration: 2, Conditions: []metav1.Condition{
			condition("Accepted", "False", "Invalid"), condition("Ready", "False", "Invalid"),
		}},
		"Audit - degraded Timeout": {ObservedGeneration: 2, Conditions: []metav1.Condition{
			condition("Ready", "True", "Ready"), condition("Degraded", "True", "Timeout"),
		}},
	} {
		report := reportValidator(fromValidator(&v1alpha1.Validator{
			ObjectMeta: metav1.ObjectMeta{Generation: 2}, Spec: v1alpha1.ValidatorSpec{Mode: v1alpha1.ModeAudit},
			Status: v1alpha1.ValidatorStatus{RegistrationStatus: status, AcceptedSpec: &v1alpha1.ValidatorSpec{Mode: v1alpha1.ModeEnforce}},
		}))
		if got := strings.Join(report.row(), " "); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
