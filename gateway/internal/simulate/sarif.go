package simulate

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

type jsonObject = map[string]any

// SARIF returns the report as a SARIF 2.1.0 log, to encode as JSON. Each validator
// is a rule, and whatever prevented a verdict is a notification of a failed invocation.
func (report *Report) SARIF() map[string]any {
	results, notifications := []jsonObject{}, []jsonObject{}
	ruleIDs := map[string]bool{}
	result := func(rule, level, text string, at manifest.Position) {
		ruleIDs[rule] = true
		r := sarifMessage(level, text, at)
		r["ruleId"] = rule
		results = append(results, r)
	}
	for _, o := range report.Objects {
		if o.Case != nil {
			for _, mismatch := range o.Case.Mismatches {
				result(o.Case.Suite, "error", o.Case.Name+": "+o.Title()+": "+mismatch, o.Case.Position)
			}
		}
		for _, v := range o.Validators {
			if v.Result == ValidatorFailed {
				notifications = append(notifications, sarifMessage("error", o.Title()+": "+v.Name+" could not run: "+v.Error, o.Position))
			}
			if o.Case != nil {
				continue // A denial that a suite expects is no finding.
			}
			level := map[v1alpha1.Mode]string{v1alpha1.ModeEnforce: "error", v1alpha1.ModeWarn: "warning", v1alpha1.ModeAudit: "note"}[v.Mode]
			for _, found := range v.Violations {
				text := o.Title() + ": " + found.String()
				if found.Fix != "" {
					text += "; fix: " + found.Fix
				}
				result(v.Name, level, text, manifest.Position{File: o.File, Line: found.Line})
			}
			for _, warning := range v.Warnings {
				result(v.Name, "warning", o.Title()+": "+warning, o.Position)
			}
		}
	}
	for _, f := range report.Errors {
		notifications = append(notifications, sarifMessage("error", f.Cause, f.Position))
	}
	successful := len(notifications) == 0
	for _, f := range report.Warnings {
		notifications = append(notifications, sarifMessage("warning", f.Cause, f.Position))
	}
	rules := []jsonObject{}
	for _, id := range slices.Sorted(maps.Keys(ruleIDs)) {
		rules = append(rules, jsonObject{"id": id, "shortDescription": jsonObject{"text": id}})
	}
	return jsonObject{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []jsonObject{{
			"tool":        jsonObject{"driver": jsonObject{"name": "usher", "rules": rules}},
			"results":     results,
			"invocations": []jsonObject{{"executionSuccessful": successful, "toolExecutionNotifications": notifications}},
		}},
	}
}

func sarifMessage(level, text string, at manifest.Position) jsonObject {
	// SARIF reads [text](target) as a link.
	message := jsonObject{"level": level, "message": jsonObject{"text": strings.ReplaceAll(text, "](", "] (")}}
	if at.File == "" {
		return message
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(at.File))}
	if filepath.IsAbs(at.File) {
		uri.Scheme = "file"
	}
	location := jsonObject{"artifactLocation": jsonObject{"uri": uri.String()}}
	if at.Line > 0 {
		location["region"] = jsonObject{"startLine": at.Line}
	}
	message["locations"] = []jsonObject{{"physicalLocation": location}}
	return message
}
