package harness

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestEditStartsAgainAfterAnotherWriter(t *testing.T) {
	env := StartCluster(t, Options{})
	settings := func(owner string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}, data: {owner: " + owner + "}}"
	}
	env.Apply(t, settings("first"))
	rivals := []func(){
		func() { env.Apply(t, settings("second")) },
		func() { env.Delete(t, settings("second")); env.Apply(t, settings("third")) },
		func() {},
	}
	Edit(t, env.User, "default", "settings", func(c *corev1.ConfigMap) {
		c.Data["seen"] = c.Data["owner"]
		rivals[0]()
		rivals = rivals[1:]
	})

	stored := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "settings"}}
	Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
	if want := map[string]string{"owner": "third", "seen": "third"}; !maps.Equal(stored.Data, want) {
		t.Errorf("got %v, want %v", stored.Data, want)
	}
}
