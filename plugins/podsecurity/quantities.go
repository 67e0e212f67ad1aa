package podsecurity

// holdsQuantities says whether a pod spec's field of this name is, or holds,
// resource quantities. The standards read none of them.
func holdsQuantities(field string) bool {
	return field == "resources" || field == "overhead" || field == "divisor" || field == "sizeLimit"
}

// withoutQuantities copies decoded JSON without those fields. Nothing has
// checked a custom resource's, and parsing 1e-999999999 computes all its digits.
func withoutQuantities(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for field, v := range value {
			if !holdsQuantities(field) {
				kept[field] = withoutQuantities(v)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, v := range value {
			kept[i] = withoutQuantities(v)
		}
		return kept
	}
	return value
}
