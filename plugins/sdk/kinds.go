package sdk

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

type kindMatcher struct {
	kind    string
	version string
	group   func(string) bool
}

// kindsOf tells the kind of an API type by Kubernetes' conventions: the type is
// named for its kind and its package for its version. A scheme would tell too,
// but would link every API group into each plugin. Nil means any kind.
func kindsOf(t reflect.Type) []kindMatcher {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	isAPIType := reflect.PointerTo(t).Implements(reflect.TypeFor[runtime.Object]())
	if !isAPIType || strings.HasPrefix(t.PkgPath(), "k8s.io/apimachinery/") {
		return nil
	}
	m := kindMatcher{kind: t.Name(), group: func(string) bool { return true }}
	dir, version := path.Split(t.PkgPath())
	if regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`).MatchString(version) {
		m.version = version
	}
	if builtIn, ok := strings.CutPrefix(dir, "k8s.io/api/"); ok {
		m.group = builtInGroup(strings.TrimSuffix(builtIn, "/"))
	}
	return []kindMatcher{m}
}

// builtInGroup matches the API group that a folder of k8s.io/api holds.
func builtInGroup(folder string) func(string) bool {
	name := folder + ".k8s.io"
	switch folder {
	case "core":
		name = ""
	case "apps", "autoscaling", "batch", "extensions", "policy":
		name = folder
	case "rbac":
		name = "rbac.authorization.k8s.io"
	case "flowcontrol":
		name = "flowcontrol.apiserver.k8s.io"
	case "apiserverinternal":
		name = "internal.apiserver.k8s.io"
	}
	return func(group string) bool { return group == name }
}

// applies says whether the check has anything to say about a review. The right
// kind in the wrong version is an error: were it not applicable, a client could
// dodge the check by its choice of version.
func (d *Definition) applies(r *pluginv1.Review) (bool, error) {
	if r.GetOperation() == pluginv1.Operation_OPERATION_DELETE && !d.onDelete {
		return false, nil
	}
	var err error
	k := r.GetKind()
	for _, m := range d.kinds {
		if m.kind != k.GetKind() || !m.group(k.GetGroup()) {
			continue
		}
		if m.version == "" || m.version == k.GetVersion() {
			return true, nil
		}
		err = fmt.Errorf("check %q reads %s in version %s, not %s: set apiVersions to [%s] in the match rule",
			d.name, m.kind, m.version, k.GetVersion(), m.version)
	}
	return len(d.kinds) == 0, err
}
