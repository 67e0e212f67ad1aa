// Package scaffold writes a new plugin's project from the files in templates.
// It imports nothing of the gateway.
package scaffold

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

	"k8s.io/apimachinery/pkg/util/validation"
)

// UsherModule is the Go module that a plugin imports.
const UsherModule = "github.com/usher-gateway/usher"

// templates has a folder for each language.
//
//go:embed all:templates
var templates embed.FS

var (
	modulePath = regexp.MustCompile(`^[A-Za-z0-9][\w.~-]*(/\w[\w.~-]*)*$`)
	moduleLine = regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(UsherModule) + `\r?$`)
)

// Project is a plugin to be written. The templates read its fields.
type Project struct {
	// Name names the plugin and its Service, and Namespace is where they will run.
	Name, Namespace string
	// Dir must be new or empty. It defaults to Name, and Module to example.com/Name.
	Dir, Module string
	// Checkout is Usher's source, to build against. It defaults to the one that
	// holds this program or the working folder, and stays empty if there is none.
	Checkout string
}

// Write fills in the defaults and writes the project. It renders every file
// first, so that bad input leaves nothing behind.
func (p *Project) Write() error {
	if err := p.complete(); err != nil {
		return err
	}
	switch entries, err := os.ReadDir(p.Dir); {
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty: choose another name, or give --dir", p.Dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot write the plugin: %w", err)
	}
	files, err := p.render("templates/go")
	if err != nil {
		return err
	}
	if p.Checkout != "" {
		// With the checkout's own versions and sums, the plugin builds offline.
		for _, name := range []string{"go.mod", "go.sum"} {
			if files[name], err = os.ReadFile(filepath.Join(p.Checkout, name)); err != nil {
				return fmt.Errorf("--checkout: %w", err)
			}
		}
		files["go.mod"] = fmt.Appendf(moduleLine.ReplaceAllLiteral(files["go.mod"], []byte("module "+p.Module)),
			"\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", UsherModule, p.Checkout)
	}
	for name, content := range files {
		path := filepath.Join(p.Dir, name)
		//nolint:gosec // Source files, with the permissions that the umask leaves.
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)); err != nil {
			return fmt.Errorf("cannot write the plugin: %w", err)
		}
	}
	return nil
}

func (p *Project) complete() (err error) {
	p.Module, p.Dir = cmp.Or(p.Module, "example.com/"+p.Name), cmp.Or(p.Dir, p.Name)
	switch {
	case len(validation.IsDNS1035Label(p.Name)) > 0:
		return fmt.Errorf("%q cannot name a Service: use at most 63 lower-case letters, digits and inner hyphens, starting with a letter", p.Name)
	case len(validation.IsDNS1123Label(p.Namespace)) > 0:
		return fmt.Errorf("--namespace: %q is not a namespace's name", p.Namespace)
	case !modulePath.MatchString(p.Module):
		return fmt.Errorf("--module: %q is not a module path: write it like example.com/team/%s", p.Module, p.Name)
	case p.Checkout == "":
		program, _ := os.Executable()
		working, _ := os.Getwd()
		p.Checkout = cmp.Or(checkoutAbove(program), checkoutAbove(working))
		return nil
	case !isCheckout(p.Checkout):
		return fmt.Errorf("--checkout: %s has no go.mod of %s: give the root of a clone", p.Checkout, UsherModule)
	}
	p.Checkout, err = filepath.Abs(p.Checkout)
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

// render returns the files of one folder of templates, by their paths in the project.
func (p *Project) render(folder string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(templates, folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var text bytes.Buffer
		err = template.Must(template.ParseFS(templates, path)).Execute(&text, p)
		files[strings.TrimSuffix(strings.TrimPrefix(path, folder+"/"), ".tmpl")] = text.Bytes()
		return err
	})
}
