// Package notify tells a webhook about a run.
package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"thresh/pipeline"
	"thresh/pipeline/jobfile"
	"thresh/pipeline/jsonl"
	"thresh/pipeline/version"
)

// Config is the notify section of a job file.
type Config struct {
	jobfile.Pos
	Webhook string `yaml:"webhook,short,required" doc:"a URL that is sent the run's summary as JSON"`
	When    string `yaml:"when" default:"needs-person" enum:"needs-person,not-ok,always" doc:"which runs to send"`
}

// Check refuses a webhook that is not an address.
func (c *Config) Check() error {
	parsed, err := url.Parse(c.Webhook)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return c.Key("webhook").Errorf("the webhook must be a full http:// or https:// address")
	}
	return nil
}

// NeedsPerson reports whether running again is unlikely to help.
func NeedsPerson(run *pipeline.Record) bool {
	codes := []pipeline.Code{pipeline.LocalFault, pipeline.Usage, pipeline.BadData, pipeline.BadAccount}
	return slices.Contains(codes, run.Exit) || run.StoppedFor(pipeline.Blocked)
}

// Chat services read <…> and @ as links and mentions, and a message can quote a site.
var plainText = strings.NewReplacer("<", "‹", ">", "›", "@", "＠")

// Send posts the summary, with the job's name and a line of text for chat services, if the run calls for it.
func (c *Config) Send(job string, summary pipeline.Summary, lines []string) error {
	run := summary.Header()
	if c == nil || c.When == "needs-person" && !NeedsPerson(run) || c.When == "not-ok" && run.Exit == pipeline.OK {
		return nil
	}
	body := bytes.TrimSuffix(jsonl.Marshal(summary), []byte("}\n"))
	body = jsonl.AppendString(jsonl.AppendName(body, "job"), job)
	text := fmt.Sprintf("thresh %s %s: %s", run.Phase, job, strings.Join(lines, "\n"))
	body = jsonl.AppendString(jsonl.AppendName(body, "text"), plainText.Replace(text))

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Webhook, bytes.NewReader(append(body, '}')))
	if err != nil {
		return errors.New("its address is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", version.UserAgent)
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client := http.Client{CheckRedirect: noRedirect}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which is the webhook's secret
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return nil
}
