package upgrade

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// testContract keeps each method, field and enum value with its name, number
// and type, which covers the wire format and code generated in any language.
func testContract(t *testing.T, r *release) {
	var lines []string
	for _, file := range []*descriptorpb.FileDescriptorProto{
		protodesc.ToFileDescriptorProto(pluginv1.File_usher_plugin_v1_plugin_proto),
		protodesc.ToFileDescriptorProto(tunnelv1.File_usher_tunnel_v1_tunnel_proto),
	} {
		for _, service := range file.GetService() {
			for _, m := range service.GetMethod() {
				lines = append(lines, fmt.Sprintf("%s.%s/%s takes %s (stream: %t) and returns %s (stream: %t)", file.GetPackage(), service.GetName(), m.GetName(),
					m.GetInputType(), m.GetClientStreaming(), m.GetOutputType(), m.GetServerStreaming()))
			}
		}
		lines = append(lines, messageLines(file.GetPackage(), file.GetMessageType(), file.GetEnumType())...)
	}
	r.keepsLines(t, "contract.txt", lines)
}

func messageLines(scope string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) (lines []string) {
	for _, enum := range enums {
		for _, value := range enum.GetValue() {
			lines = append(lines, fmt.Sprintf("%s.%s.%s = %d", scope, enum.GetName(), value.GetName(), value.GetNumber()))
		}
	}
	for _, message := range messages {
		name := scope + "." + message.GetName()
		lines = append(lines, name)
		for _, f := range message.GetField() {
			line := fmt.Sprintf("%s.%s = %d %s %s%s", name, f.GetName(), f.GetNumber(), f.GetLabel(), f.GetType(), f.GetTypeName())
			if f.OneofIndex != nil {
				line += " in oneof " + message.GetOneofDecl()[f.GetOneofIndex()].GetName()
			}
			lines = append(lines, line)
		}
		lines = append(lines, messageLines(name, message.GetNestedType(), message.GetEnumType())...)
	}
	return lines
}

// testSchemas keeps each field of the resources with its type, default and
// choices. A field that was optional stays so.
func testSchemas(t *testing.T, r *release) {
	current := crdLines(t, currentCRDs(t))
	for _, line := range crdLines(t, r.captured("crds")) {
		if !slices.Contains(current, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
}

func crdLines(t *testing.T, dir string) (lines []string) {
	for _, path := range glob(t, filepath.Join(dir, "*.yaml")) {
		var crd apiextensionsv1.CustomResourceDefinition
		readYAML(t, path, &crd)
		for _, version := range crd.Spec.Versions {
			name := crd.Name + "/" + version.Name
			lines = append(lines, fmt.Sprintf("%s is the %s kind %s (served: %t)", name, crd.Spec.Scope, crd.Spec.Names.Kind, version.Served))
			lines = append(lines, schemaLines(name+" ", version.Schema.OpenAPIV3Schema)...)
		}
	}
	return lines
}

func schemaLines(path string, schema *apiextensionsv1.JSONSchemaProps) []string {
	lines := []string{path + " has the type " + schema.Type}
	if schema.Default != nil {
		lines = append(lines, fmt.Sprintf("%s defaults to %s", path, schema.Default.Raw))
	}
	for _, choice := range schema.Enum {
		lines = append(lines, fmt.Sprintf("%s may be %s", path, choice.Raw))
	}
	for name, field := range schema.Properties {
		if !slices.Contains(schema.Required, name) {
			lines = append(lines, path+"."+name+" is optional")
		}
		lines = append(lines, schemaLines(path+"."+name, &field)...)
	}
	if schema.Items != nil {
		lines = append(lines, schemaLines(path+"[]", schema.Items.Schema)...)
	}
	return lines
}
