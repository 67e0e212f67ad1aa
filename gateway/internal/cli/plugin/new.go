package plugin

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
)

const usherModule = "github.com/usher-gateway/usher"

//go:embed all:template
var templates embed.FS

// scaffold is what the templates read.
type scaffold struct {
	Name, Module, Namespace string
	// Checkout is the absolute path of Usher's source, or empty.
	Checkout string
}

func newCommand() *cobra.Command {
	var s scaffold
	var dir string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Write a Go plugin with a test, a Dockerfile, manifests and a Validator",
		Example: `  usher plugin new quotas --namespace payments-policy
  usher plugin new quotas --checkout ~/src/usher`,
		Args: oneArgument("the plugin's name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.Name = args[0]
			s.Module, dir = cmp.Or(s.Module, "example.com/"+s.Name), cmp.Or(dir, s.Name)
			if err := s.complete(); err != nil {
				return err
			}
			if err := s.write(dir); err != nil {
				return err
			}
			_, err := fmt.Fprint(cmd.OutOrStdout(), s.nextSteps(dir))
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "`folder` to write, which must be new or empty (default NAME)")
	cmd.Flags().StringVar(&s.Module, "module", "", "Go module `path` (default example.com/NAME)")
	cmd.Flags().StringVarP(&s.Namespace, "namespace", "n", "policy", "your tenant's registration namespace, for the manifests")
	cmd.Flags().StringVar(&s.Checkout, "checkout", "", "`folder` of Usher's source to build against (default: the one that holds this program or the working folder)")
	return cmd
}

var (
	modulePath = regexp.MustCompile(`^[A-Za-z0-9][\w.~-]*(/\w[\w.~-]*)*$`)
	moduleLine = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(usherModule) + `\r?$`)
)

func (s *scaffold) complete() (err error) {
	switch {
	case len(validation.IsDNS1035Label(s.Name)) > 0:
		return fmt.Errorf("%q cannot name a Service: use at most 63 lower-case letters, digits and inner hyphens, starting with a letter", s.Name)
	case len(validation.IsDNS1123Label(s.Namespace)) > 0:
		return fmt.Errorf("--namespace: %q is not a namespace's name", s.Namespace)
	case !modulePath.MatchString(s.Module):
		return fmt.Errorf("--module: %q is not a module path: write it like example.com/team/%s", s.Module, s.Name)
	case s.Checkout == "":
		program, _ := os.Executable()
		working, _ := os.Getwd()
		s.Checkout = cmp.Or(checkoutAbove(program), checkoutAbove(working))
		return nil
	case !isCheckout(s.Checkout):
		return fmt.Errorf("--checkout: %s has no go.mod of %s: give the root of a clone", s.Checkout, usherModule)
	}
	s.Checkout, err = filepath.Abs(s.Checkout)
	return err
}

func isCheckout(dir string) bool {
	data, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return moduleLine.Match(data)
}

func checkoutAbove(path string) string {
	for ; path != "" && path != filepath.Dir(path); path = filepath.Dir(path) {
		if isCheckout(path) {
			return path
		}
	}
	return ""
}

// write renders every file before it touches the disk.
func (s *scaffold) write(dir string) error {
	switch entries, err := os.ReadDir(dir); {
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty: choose another name, or give --dir", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write the plugin: %w", err)
	}
	files := map[string][]byte{}
	err := fs.WalkDir(templates, "template", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		t, err := template.ParseFS(templates, path)
		if err != nil {
			return err
		}
		var text bytes.Buffer
		err = t.Execute(&text, s)
		files[strings.TrimSuffix(strings.TrimPrefix(path, "template/"), ".tmpl")] = text.Bytes()
		return err
	})
	if err != nil {
		return err
	}
	if s.Checkout != "" {
		// With the checkout's own versions and sums, it builds with no look-up.
		for _, name := range []string{"go.mod", "go.sum"} {
			data, err := os.ReadFile(filepath.Join(s.Checkout, name))
			if err != nil {
				return fmt.Errorf("--checkout: %w", err)
			}
			files[name] = data
		}
		files["go.mod"] = fmt.Appendf(moduleLine.ReplaceAllLiteral(files["go.mod"], []byte("module "+s.Module)),
			"\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", usherModule, s.Checkout)
	}
	return writeFiles(dir, files)
}

//nolint:gosec // Source files, with the permissions that the umask leaves.
func writeFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			err = os.WriteFile(path, data, 0o666)
		}
		if err != nil {
			return fmt.Errorf("cannot write the plugin: %w", err)
		}
	}
	return nil
}

func (s *scaffold) nextSteps(dir string) string {
	if s.Checkout != "" {
		return fmt.Sprintf(`Wrote %s, which builds against the checkout in %s. Next:

  cd %[1]s
  go test ./...

README.md there says how to run and deploy it.
`, dir, s.Checkout)
	}
	return fmt.Sprintf(`Wrote %s. Usher's Go module is not published, so point the plugin at a clone
of Usher (--checkout does this for you):

  cd %[1]s
  go mod edit -replace %[2]s=/path/to/usher
  go mod tidy
  go test ./...

README.md there says how to run and deploy it.
`, dir, usherModule)
}
