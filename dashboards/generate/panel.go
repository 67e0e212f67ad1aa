package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Grafana's names for units.
const (
	perSecond = "cps"
	seconds   = "s"
	share     = "percentunit"
	size      = "bytes"
	number    = "short"
)

// panel builds itself once its board has given it an id and a width.
type panel func(id, width uint32) cog.Builder[dashboard.Panel]

type query = *prometheus.DataqueryBuilder

func promQL(legend, expr string) query {
	return prometheus.NewDataqueryBuilder().Datasource(datasource()).Expr(expr).LegendFormat(legend)
}

// rate is the PromQL for a counter's rate, summed by some labels.
func rate(metric, selector, by string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s{%s}[$__rate_interval]))", by, metric, selector)
}

// happening is rate without the series that stand at zero.
func happening(metric, selector, by string) string { return rate(metric, selector, by) + " > 0" }

func quantile(q float64, histogram, selector, by string) string {
	if by != "" {
		by = ", " + by
	}
	return fmt.Sprintf("histogram_quantile(%g, %s)", q, rate(histogram+"_bucket", selector, "le"+by))
}

// latency is a histogram's median and tail, with the traces that it kept.
func latency(histogram, selector string) []query {
	return []query{
		promQL("p50", quantile(.5, histogram, selector, "")),
		promQL("p99", quantile(.99, histogram, selector, "")).Exemplar(true),
	}
}

func graph(title, unit, description string, queries ...query) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		var targets []cog.Builder[variants.Dataquery]
		for i, q := range queries {
			targets = append(targets, q.Range().RefId(string(rune('A'+i))))
		}
		return timeseries.NewPanelBuilder().Id(id).Title(title).Description(description).Unit(unit).
			Span(width).Height(8).Datasource(datasource()).Targets(targets).Min(0).FillOpacity(10).NoValue("None").
			Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
			Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	}
}

func neutral() []dashboard.Threshold { return []dashboard.Threshold{{Color: "text"}} }

func redFrom(value float64) []dashboard.Threshold {
	return []dashboard.Threshold{{Color: "green"}, {Value: &value, Color: "red"}}
}

func redBelow(value float64) []dashboard.Threshold {
	return []dashboard.Threshold{{Color: "red"}, {Value: &value, Color: "green"}}
}

func tile(id, width uint32, title, unit, description string, colours []dashboard.Threshold, q query) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Id(id).Title(title).Description(description).Unit(unit).
		Span(width).Height(4).Datasource(datasource()).WithTarget(q.Instant().RefId("A")).GraphMode(common.BigValueGraphModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(colours))
}

// figure shows one current value.
func figure(title, unit, description string, colours []dashboard.Threshold, expr string) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		b := tile(id, width, title, unit, description, colours, promQL(title, expr))
		if unit == share {
			b.Decimals(2) // 99.9% must not round to 100%.
		}
		return b
	}
}

// caption shows a label's value.
func caption(title, description, label, expr string) panel {
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		return tile(id, width, title, "string", description, neutral(), promQL("{{"+label+"}}", expr)).TextMode(common.BigValueTextModeName)
	}
}

// ranking lists validators, the largest value first. Its tenant and validator cells lead to their dashboards.
func ranking(title, column, unit, description, expr string) panel {
	link := func(title, uid, variables string) []dashboard.DynamicConfigValue {
		url := "/d/" + uid + "?${datasource:queryparam}&${cluster:queryparam}&${__url_time_range}&var-tenant=${__data.fields.tenant}" + variables
		return []dashboard.DynamicConfigValue{{Id: "links", Value: []map[string]string{{"title": title, "url": url}}}}
	}
	return func(id, width uint32) cog.Builder[dashboard.Panel] {
		return table.NewPanelBuilder().Id(id).Title(title).Description(description).Unit(unit).
			Span(width).Height(8).Datasource(datasource()).NoValue("None").
			WithTarget(promQL("", expr).Instant().Format(prometheus.PromQueryFormatTable).RefId("A")).
			WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: map[string]any{
				"excludeByName": map[string]bool{"Time": true},
				"indexByName":   map[string]int{"tenant": 0, "validator": 1, "kind": 2, "Value": 3, "contact": 4},
				"renameByName":  map[string]string{"Value": column},
			}}).
			Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{})).
			SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName(column).Desc(true)}).
			OverrideByName("tenant", link("Open this tenant", tenantUID, "")).
			OverrideByName("validator", link("Open this validator", validatorUID, "&var-validator=${__data.fields.validator}"))
	}
}
