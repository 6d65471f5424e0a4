package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"thresh/pipeline"
	"thresh/pipeline/inspect"
	"thresh/pipeline/progress"
	"thresh/pipeline/words"
	"thresh/transform"
)

type transformCommand struct {
	jobFlags
	Input       string     `placeholder:"FILE" help:"Read JSONL, a JSON array, CSV or TSV from here instead of raw.jsonl; - is stdin."`
	Format      string     `enum:",jsonl,json,csv,tsv" default:"" placeholder:"NAME" help:"The input's format, where its name does not tell: jsonl, json, csv or tsv."`
	Output      string     `placeholder:"FILE" help:"Write here instead of output.jsonl; - also prints the finished lines at the end."`
	DryRun      bool       `help:"Say what would be sent and what it would cost. Needs no key."`
	Limit       *limitFlag `placeholder:"N" help:"Send at most N items."`
	RetryFailed bool       `help:"Try permanent failures again."`
	Prune       bool       `help:"Drop the lines of items that have left the input."`
	JSON        bool       `help:"Print the summary as JSON."`
}

func (*transformCommand) Help() string {
	return `Examples:

	thresh transform job.yaml --dry-run           what it would cost
	thresh transform job.yaml --limit 10          a taste first
	thresh transform job.yaml --input items.csv   any list, not only a crawl`
}

func (c *transformCommand) Run(ctx context.Context, std streams) error {
	load := c.loadToRun
	if c.DryRun {
		load = c.load
	}
	j, err := load("transform")
	if err != nil {
		return err
	}
	plan, err := j.transformPlan(!c.DryRun)
	if err != nil {
		return err
	}
	if c.JSON && c.Output == "-" {
		return pipeline.Errorf(pipeline.Usage, "--json and --output - both want stdout; choose one")
	}
	options := j.transformOptions(std)
	options.Input, options.Output, options.Format = absolute(c.Input), absolute(c.Output), c.Format
	options.Limit, options.RetryFailed, options.Prune = c.Limit.value(), c.RetryFailed, c.Prune
	if !c.DryRun {
		summary, err := j.transform(ctx, plan, options)
		return std.finish(c.JSON, summary, err)
	}
	summary, err := plan.Forecast(options)
	if err == nil && !c.JSON {
		return printForecast(std, summary)
	}
	return std.finish(c.JSON, summary, err)
}

func (j *job) transformOptions(std streams) transform.Options {
	return transform.Options{Folder: j.files.Folder, Stdin: std.in, Stdout: std.out, Reporter: progress.New(std.err, pipeline.Transform)}
}

func (j *job) transform(ctx context.Context, plan *transform.Plan, options transform.Options) (*pipeline.TransformSummary, error) {
	drainOnSignal(ctx)
	summary, err := plan.Run(ctx, options)
	figures := inspect.DescribeTransform(summary)
	figures[0] += " → " + summary.Output
	figures[1] += "; took " + words.Span(words.Seconds(summary.Seconds))
	if summary.Failed > 0 {
		figures = append(figures, "the failures are in "+j.files.Folder.Path(pipeline.FailuresFile))
	}
	return summary, j.conclude(options.Reporter, ending{summary, figures, j.files.AfterTransform(summary), err})
}

func printForecast(std streams, summary *pipeline.TransformSummary) error {
	fmt.Fprintf(std.out, "%s: %s need no request, %s would fail unsent, %s need a request\n\n",
		words.Count(summary.Items, "item"), words.Number(summary.Done), words.Number(summary.Failed), words.Number(summary.Pending))
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "step\tcached or repeated\tto send\trequests\tcharacters\t~tokens\tpacing time\tcost\t")
	for _, step := range summary.Steps {
		pacing, cost, note := "-", "-", ""
		if step.Seconds > 0 {
			pacing = words.Span(words.Seconds(step.Seconds))
		}
		if step.Cost > 0 {
			cost = words.Money(step.Cost)
		}
		if step.Estimate {
			note = "estimate: it follows answers still to come"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", step.Name, words.Number(step.CacheHits), words.Number(step.Sent), words.Number(step.Requests),
			words.Number(step.Characters), words.Number(step.InputTokens), pacing, cost, note)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	total := "no step has a price"
	if summary.Cost > 0 || summary.SavedCost > 0 {
		total = "cost " + words.Money(summary.Cost)
	}
	if summary.OutputTokens > 0 && summary.Cost > 0 {
		total += ", with every answer as long as max_tokens allows"
	}
	if summary.Requests == 0 {
		total = "nothing to pay"
	}
	_, err := fmt.Fprintf(std.out, "\n%s in all; %s. Nothing was sent.\n", words.Count(summary.Requests, "request"), total)
	return err
}
