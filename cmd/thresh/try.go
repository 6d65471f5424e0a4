package main

import (
	"context"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"thresh/collect"
	"thresh/pipeline/inspect"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/progress"
	"thresh/pipeline/words"
)

type tryCommand struct {
	jobFlags
	URL  string `arg:"" optional:"" help:"The page; the first start if absent."`
	Type string `placeholder:"NAME" help:"Its page type, instead of the one that fits best."`
	JSON bool   `help:"Print everything as one JSON object."`
}

func (c *tryCommand) Run(ctx context.Context, std streams) error {
	j, err := c.load("collect")
	if err != nil {
		return err
	}
	plan, err := j.collectPlan()
	if err != nil {
		return err
	}
	drainOnSignal(ctx) // so that the browser's profile is removed
	trial, err := plan.Try(ctx, c.URL, c.Type, progress.New(std.err, "try").Say)
	if err != nil {
		return err
	}
	if c.JSON {
		return std.printJSON(trial)
	}
	printTrial(std.out, trial)
	return nil
}

func printTrial(out io.Writer, trial *collect.Trial) {
	const itemsShown, linksShown = 10, 20
	items := words.Count(len(trial.Items), "item")
	links := words.Count(len(trial.Links), "link")
	fmt.Fprintf(out, "%s\npage type %s, by %s: %s, %s\n", trial.URL, trial.Type, trial.Via, items, links)
	for _, item := range trial.Items[:min(len(trial.Items), itemsShown)] {
		fmt.Fprintln(out)
		printItem(out, jsonl.View(item), func(value gjson.Result) string {
			if jsonl.Blank(value) {
				return inspect.Abbreviate(value, valueWidth) + "   ← empty"
			}
			return inspect.Abbreviate(value, valueWidth)
		})
	}
	fmt.Fprintln(out)
	for _, link := range trial.Links[:min(len(trial.Links), linksShown)] {
		fmt.Fprintf(out, "→ %s  %s  %s\n", link.Type, link.URL, words.Excerpt(string(link.Card), valueWidth))
	}
	if len(trial.Items) > itemsShown || len(trial.Links) > linksShown {
		fmt.Fprintln(out, "… and more; --json prints them all")
	}
	for _, name := range trial.Empty {
		fmt.Fprintf(out, "! the field %s is empty\n", name)
	}
	for _, misfit := range trial.Misfits[:min(len(trial.Misfits), itemsShown)] {
		fmt.Fprintf(out, "! %q does not fit the type of the field %s\n", misfit.Text, misfit.Field)
	}
	for _, advice := range trial.Advice {
		fmt.Fprintln(out, "!", advice)
	}
	switch {
	case trial.HTTPWouldDo == nil:
		fmt.Fprintln(out, "There was no browser's view to compare HTTP with.")
	case *trial.HTTPWouldDo:
		fmt.Fprintln(out, "HTTP alone would do: it gives the same items and links as a browser, "+
			"and render: http is much faster.")
	default:
		fmt.Fprintln(out, "HTTP alone would not do: a browser gets other items or links from this page.")
	}
}
