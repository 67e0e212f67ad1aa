package golden

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// leadingKeys come first in a mapping, in this order. The rest are sorted.
	leadingKeys = []string{
		"kind", "metadata", "name", "type", "status", "reason", "tenant",
		"failurePolicy", "timeoutSeconds", "namespaceSelector", "rules", "matchConditions", "conditions",
	}
	// oneLineItems are the lists that have a line for each item.
	oneLineItems = []string{"conditions", "rules", "resourceRules", "matchExpressions", "ownerReferences"}
	// oneLine are the fields that take one line.
	oneLine = []string{"acceptedSpec", "admissionReviewVersions", "clientConfig", "rollout", "validationActions"}
)

// readableYAML lays JSON out so that a condition or a rule is one line.
func readableYAML(json string) (string, error) {
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(json), &root); err != nil {
		return "", err
	}
	layOut(&root, "")
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(&root)
	return text.String(), err
}

func layOut(node *yaml.Node, key string) {
	node.Style = 0
	if slices.Contains(oneLine, key) && node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			if layOut(item, ""); slices.Contains(oneLineItems, key) {
				item.Style = yaml.FlowStyle
			}
		}
		return
	}
	rank := func(pair []*yaml.Node) int {
		if i := slices.Index(leadingKeys, pair[0].Value); i >= 0 {
			return i
		}
		return len(leadingKeys)
	}
	pairs := slices.Collect(slices.Chunk(node.Content, 2))
	slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return cmp.Compare(rank(a), rank(b)) })
	for _, pair := range pairs {
		layOut(pair[0], "")
		layOut(pair[1], pair[0].Value)
	}
	node.Content = slices.Concat(pairs...)
}
