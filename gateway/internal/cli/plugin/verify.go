package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
)

func verifyCommand() *cobra.Command {
	var (
		v            verifier
		params, file string
	)
	cmd := &cobra.Command{
		Use:   "verify ADDRESS",
		Short: "Check a running plugin against the contract",
		Long: `Check a running plugin, in any language, against the contract: batches, null
objects, unknown checks and kinds, deadlines and large messages. Every review
that it sends is a dry run.

It exits 0 when nothing fails, 1 when something does, and 2 when it cannot
reach the plugin.`,
		Example: `  usher plugin verify 127.0.0.1:9000 --plaintext
  usher plugin verify 127.0.0.1:9000 --plaintext --check replicas --params '{maxReplicas: 3}' -f deployment.yaml`,
		Args: oneArgument("the plugin's address as HOST:PORT"),
	}
	output := command.BindOutput(cmd, "text", "json")
	flags := cmd.Flags()
	flags.BoolVar(&v.plaintext, "plaintext", false, "connect without TLS")
	flags.StringVar(&v.tlsDir, "tls-dir", "", "`folder` with a client certificate for the gateway's identity: tls.crt, tls.key and ca.crt")
	flags.StringVar(&v.serverName, "server-name", "", "`name` that the plugin's certificate must have, such as checks.payments-policy.svc (default: the address's host)")
	flags.StringVar(&v.check, "check", "", "the check to call (default: all that the plugin describes)")
	flags.BoolVar(&v.mutating, "mutating", false, "the check is a mutating one, for a plugin without Describe")
	flags.StringVar(&params, "params", "", "the check's parameters, as JSON or YAML")
	flags.StringVarP(&file, "filename", "f", "", "`file` with one object that the check applies to (default: a Pod, a Deployment or a ConfigMap)")
	flags.DurationVar(&v.timeout, "timeout", time.Second, "the validator's timeout, within which the plugin must answer")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		v.address = args[0]
		if err := v.complete(params, file); err != nil {
			return err
		}
		findings, err := v.run(cmd.Context())
		if err != nil {
			return err
		}
		return report(cmd.OutOrStdout(), output.Format, findings)
	}
	return cmd
}

func (v *verifier) complete(params, file string) (err error) {
	if _, _, err := net.SplitHostPort(v.address); err != nil || strings.Contains(v.address, "/") {
		return fmt.Errorf("%q is not an address: write it like 127.0.0.1:9000", v.address)
	}
	if v.plaintext == (v.tlsDir != "") {
		return errors.New("give either --plaintext, or --tls-dir with a client certificate")
	}
	if v.timeout <= 0 {
		return errors.New("--timeout must be above 0")
	}
	if params != "" {
		if v.params, err = yaml.YAMLToJSONStrict([]byte(params)); err != nil || v.params[0] != '{' {
			return fmt.Errorf(`--params must be an object, such as '{"maxReplicas": 3}': %w`, cmp.Or(err, errors.New("it is another kind of value")))
		}
	}
	if file == "" {
		v.samples = builtInSamples()
		return nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	s, err := readSample(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	v.samples = []sample{s}
	return nil
}

// The results of a probe. A warning is what the contract allows but advises
// against, or a probe that could not show much.
const (
	passed = "ok"
	warned = "warn"
	failed = "fail"
)

type finding struct {
	Check  string `json:"check,omitempty"`
	Probe  string `json:"probe"`
	Result string `json:"result"`
	Detail string `json:"detail,omitempty"`
}

func report(w io.Writer, format string, findings []finding) (err error) {
	count := map[string]int{}
	for _, f := range findings {
		count[f.Result]++
	}
	if format == "json" {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(map[string]any{"version": 1, "conforms": count[failed] == 0, "findings": findings})
	} else {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "RESULT\tCHECK\tPROBE")
		for _, f := range findings {
			fmt.Fprintf(table, "%s\t%s\t%s\n", f.Result, cmp.Or(oneLine(f.Check), "-"), strings.TrimSuffix(f.Probe+": "+oneLine(f.Detail), ": "))
		}
		fmt.Fprintf(table, "\n%d ok, %d warned, %d failed\n", count[passed], count[warned], count[failed])
		err = table.Flush()
	}
	if err == nil && count[failed] > 0 {
		return command.Negative
	}
	return err
}

// oneLine makes a plugin's words safe for a row of the table.
func oneLine(s string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(command.Printable(s)), " "))
}
