package notify

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"thresh/pipeline"
)

var crawls = map[string]string{
	"down":      `{"exit":75,"stopped":"site_down"}`,
	"login":     `{"exit":75,"stopped":"login"}`,
	"lost":      `{"exit":75,"stopped":"no_browser"}`,
	"published": `{"exit":0,"published":true}`,
	"partial":   `{"exit":75,"published":true}`,
	"health":    `{"exit":65,"stopped":"health"}`,
	"blocked":   `{"exit":75,"stopped":"blocked"}`,
	"password":  `{"exit":77,"stopped":"login"}`,
}

var transforms = map[string]string{
	"api":         `{"exit":75,"stopped":"api_error","requests":9}`,
	"rate":        `{"exit":75,"stopped":"rate_limit","requests":9}`,
	"failed":      `{"exit":75,"requests":4,"failed":1}`,
	"unasked":     `{"exit":75,"failed":1}`,
	"some":        `{"exit":75,"stopped":"api_error","steps":[{"sent":0},{"sent":1}]}`,
	"idle":        `{"exit":0}`,
	"budget":      `{"exit":75,"stopped":"budget","requests":1,"failed":1}`,
	"spent":       `{"exit":75,"stopped":"budget","steps":[{"sent":1}]}`,
	"limit":       `{"exit":75,"stopped":"limit"}`,
	"locked":      `{"exit":75,"stopped":"locked"}`,
	"refused":     `{"exit":2}`,
	"killed":      `{"exit":75,"stopped":"killed","steps":[{"sent":1}]}`,
	"interrupted": `{"exit":130,"stopped":"interrupted","steps":[{"sent":1}]}`,
}

func runOf(t *testing.T, name string, night int) pipeline.Summary {
	var run pipeline.Summary = &pipeline.TransformSummary{Record: pipeline.Record{Phase: pipeline.Transform}}
	text := transforms[name]
	if text == "" {
		run = &pipeline.CollectSummary{Record: pipeline.Record{Phase: pipeline.Collect}}
		text = crawls[name]
	}
	if err := json.Unmarshal([]byte(text), run); err != nil {
		t.Fatal(name, err)
	}
	run.Header().Started = time.Date(2026, 1, night, 0, 0, 0, 0, time.UTC)
	return run
}

func TestWhichRunsOfARowAreSent(t *testing.T) {
	// A run that is sent has its place in the row after a colon.
	for _, want := range []string{
		"down down down:3 down down",
		"login lost down:3 down lost:5 login:6 lost down",
		"down down down:3 published down down down:3",
		"down down partial down down health down down",
		"down blocked down password down:3",
		"down idle down idle down:3",
		"down api down api down:3 api:3",
		"failed failed failed:3 api rate:5 rate failed",
		"api api some api api idle api api spent api api",
		"api budget limit locked refused killed interrupted unasked api budget api:3 budget api",
		"budget budget budget limit limit limit",
		"some some some",
	} {
		var earlier []pipeline.Summary
		var got []string
		last := map[pipeline.Phase]told{}
		for night, word := range strings.Fields(want) {
			name, _, _ := strings.Cut(word, ":")
			run := runOf(t, name, night)
			phase := run.Header().Phase
			current := rowOf(run, earlier)
			if current.needsPerson(last[phase]) {
				last[phase] = last[phase].with(current)
				name = fmt.Sprintf("%s:%d", name, current.length)
			}
			earlier = append(earlier, run)
			got = append(got, name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v\nwant %s", got, want)
		}
	}
}
