package install

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

type status string

const (
	statusOK      status = "ok"
	statusWarning status = "warning"
	statusFault   status = "fault"
	// statusUnknown means that the check itself could not run.
	statusUnknown status = "unknown"
)

type finding struct {
	Check   string `json:"check"`
	Status  status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func ok(format string, args ...any) finding {
	return finding{Status: statusOK, Message: fmt.Sprintf(format, args...)}
}

func warning(fix, format string, args ...any) finding {
	return finding{Status: statusWarning, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func fault(fix, format string, args ...any) finding {
	return finding{Status: statusFault, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// orElse returns the findings, or the good news if there are none.
func orElse(findings []finding, good finding) []finding {
	if len(findings) == 0 {
		return []finding{good}
	}
	return findings
}

// some joins the first few items.
func some(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check an installation from the outside, and say how to fix it",
		Long: `Checks the CRDs, the gateway's rights and replicas, the webhook entries, the
certificates, and whether the API server really reaches the gateway.

For the last, it creates a webhook configuration that matches only its own
dry-run requests, and deletes it again. It needs a cluster administrator's rights.

Exits with 0 when all is well or there are only warnings, 1 on a fault, and 2
when a check could not run.`,
		Example: "  usher doctor\n  usher doctor -o json | jq '.findings[] | select(.status != \"ok\")'",
		Args:    cobra.NoArgs,
	}
	kube := command.BindKube(cmd).WithNamespace(cmd, namespaceUsage)
	output := command.BindOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := find(cmd.Context(), kube)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		var findings []finding
		in.examine(cmd.Context(), func(f finding) {
			if findings = append(findings, f); output.Format == "text" {
				printFinding(out, f)
			}
		})
		if output.Format == "json" {
			encoder := json.NewEncoder(out)
			encoder.SetIndent("", "  ")
			if err := encoder.Encode(map[string]any{"namespace": in.namespace, "findings": findings}); err != nil {
				return err
			}
		}
		return exitFor(findings)
	}
	return cmd
}

// examine runs the checks with causes ahead of their effects.
func (in *installation) examine(ctx context.Context, report func(finding)) {
	for _, check := range []struct {
		name string
		run  func(context.Context) ([]finding, error)
	}{
		{"crds", in.checkCRDs},
		{"rights", in.checkRights},
		{"gateway", in.checkGateway},
		{"entries", in.checkEntries},
		{"certificates", in.checkCertificates},
		{"reachability", in.checkReachability},
	} {
		findings, err := check.run(ctx)
		if err != nil {
			findings = append(findings, finding{Status: statusUnknown, Message: err.Error(), Fix: "Fix any fault above, and run this as a cluster administrator."})
		}
		for _, f := range findings {
			f.Check = check.name
			report(f)
		}
	}
}

func printFinding(w io.Writer, f finding) {
	const maxLine = 2000
	label := fmt.Sprintf("%-8s", f.Status)
	if command.Colour(w) {
		code := map[status]int{statusOK: 32, statusWarning: 33, statusFault: 31, statusUnknown: 35}[f.Status]
		label = fmt.Sprintf("\x1b[%dm%s\x1b[0m", code, label)
	}
	fmt.Fprintf(w, "%s %-13s %s\n", label, f.Check, verdict.Clean(f.Message, maxLine))
	if f.Fix != "" {
		fmt.Fprintf(w, "%22s Fix: %s\n", "", verdict.Clean(f.Fix, maxLine))
	}
}

func exitFor(findings []finding) error {
	has := func(s status) bool {
		return slices.ContainsFunc(findings, func(f finding) bool { return f.Status == s })
	}
	switch {
	case has(statusFault):
		return command.Negative
	case has(statusUnknown):
		return command.Undecided
	}
	return nil
}
