package report

import (
	"fmt"
	"slices"
	"time"

	"thresh/pipeline"
	"thresh/pipeline/words"
)

const mostNights = 30

// night is a crawl with the runs that followed it on the same day.
type night struct {
	started                   time.Time
	collect                   *pipeline.CollectSummary
	transform                 *pipeline.TransformSummary
	pageRequests, apiRequests int
	cost                      float64
}

func nightsOf(history []pipeline.Summary) []night {
	var nights []night
	for _, run := range history {
		started, last := run.Header().Started.Local(), len(nights)-1
		collect, isCollect := run.(*pipeline.CollectSummary)
		// A transform may run past midnight, and an interrupted crawl be resumed.
		switch {
		case last < 0 || started.Sub(nights[last].started) > 12*time.Hour:
			nights = append(nights, night{started: started})
		case isCollect && nights[last].collect != nil && !collect.Resumed && !collect.Rework:
			nights = append(nights, night{started: started})
		}
		n := &nights[len(nights)-1]
		if isCollect {
			n.collect, n.pageRequests = collect, n.pageRequests+collect.Requests
		} else if transform, ok := run.(*pipeline.TransformSummary); ok {
			n.transform, n.apiRequests, n.cost = transform, n.apiRequests+transform.Requests, n.cost+transform.Cost
		}
	}
	return nights[max(len(nights)-mostNights, 0):]
}

// chart is stacked bars, one for each night.
type chart struct {
	Title, Latest, Peak, From, To string
	Series                        []series
	Bars                          []bar
}

type series struct {
	Name, Class string
	value       func(night) float64
}

type bar struct {
	Tip      string
	Segments []segment
}

type segment struct {
	Class   string
	Percent float64
}

func newChart(title string, nights []night, format func(float64) string, all ...series) chart {
	label := func(n night) string { return n.started.Format("Jan 2") }
	c := chart{Title: title, From: label(nights[0]), To: label(nights[len(nights)-1])}
	c.Series = slices.DeleteFunc(all, func(s series) bool {
		return !slices.ContainsFunc(nights, func(n night) bool { return s.value(n) > 0 })
	})
	peak := 0.0
	for _, n := range nights {
		total := 0.0
		for _, s := range c.Series {
			total += s.value(n)
		}
		peak, c.Latest = max(peak, total), format(total)
	}
	c.Peak = format(peak)
	for _, n := range nights {
		b := bar{Tip: n.started.Format("Jan 2 15:04")}
		for _, s := range c.Series {
			if value := s.value(n); value > 0 {
				b.Tip += fmt.Sprintf("\n%s: %s", s.Name, format(value))
				b.Segments = append(b.Segments, segment{s.Class, 100 * value / peak})
			}
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

func chartsOf(nights []night) []chart {
	if len(nights) == 0 {
		return nil
	}
	whole := func(x float64) string { return words.Number(int(x)) }
	ofCollect := func(value func(*pipeline.CollectSummary) int) func(night) float64 {
		return func(n night) float64 {
			if n.collect == nil {
				return 0
			}
			return float64(value(n.collect))
		}
	}
	ofTransform := func(value func(*pipeline.TransformSummary) int) func(night) float64 {
		return func(n night) float64 {
			if n.transform == nil {
				return 0
			}
			return float64(value(n.transform))
		}
	}
	items := []series{
		{"unchanged", "base", ofCollect(func(c *pipeline.CollectSummary) int { return c.Unchanged + c.Kept })},
		{"changed", "second", ofCollect(func(c *pipeline.CollectSummary) int { return c.Changed })},
		{"new", "good", ofCollect(func(c *pipeline.CollectSummary) int { return c.New })},
		{"not published", "bad", ofCollect(func(c *pipeline.CollectSummary) int {
			return c.Items - c.Unchanged - c.Changed - c.New
		})},
	}
	if !slices.ContainsFunc(nights, func(n night) bool { return n.collect != nil }) {
		items = []series{
			{"done", "base", ofTransform(func(t *pipeline.TransformSummary) int { return t.Done })},
			{"pending", "warn", ofTransform(func(t *pipeline.TransformSummary) int { return t.Pending })},
			{"failed", "bad", ofTransform(func(t *pipeline.TransformSummary) int { return t.Failed })},
		}
	}
	return []chart{
		newChart("Items", nights, whole, items...),
		newChart("Failures", nights, whole,
			series{"pages", "warn", ofCollect(func(c *pipeline.CollectSummary) int { return c.FailedPages })},
			series{"items", "bad", ofTransform(func(t *pipeline.TransformSummary) int { return t.Failed })}),
		newChart("Requests", nights, whole,
			series{"to the site", "base", func(n night) float64 { return float64(n.pageRequests) }},
			series{"to APIs", "second", func(n night) float64 { return float64(n.apiRequests) }}),
		newChart("Cost", nights, words.Money,
			series{"at the job's prices", "second", func(n night) float64 { return n.cost }}),
	}
}
