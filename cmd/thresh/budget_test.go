package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// withBudget writes a job, in a time zone where the day does not end during the test.
func (p *project) withBudget(budget string, steps ...string) (today time.Time) {
	offset := 12 - time.Now().UTC().Hour()
	p.env = []string{fmt.Sprintf("TZ=Etc/GMT%+d", -offset)}
	p.job("transform:\n  input: in.jsonl\n  budget: {%s}\n  steps:\n%s", budget, strings.Join(steps, ""))
	return time.Now().In(time.FixedZone("", offset*3600))
}

func TestABudgetHoldsAcrossRestartsAndKills(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		if x.number == 4 {
			x.hang()
		}
		upper(x)
	})
	p.items(30, nil)
	p.withBudget("requests: 10", step(api, "concurrency: 1"))
	r := p.start("transform", "job.yaml")
	eventually(t, "requests", func() bool { return api.seen() == 4 })
	r.kill()
	p.remove("runs.jsonl")
	p.transform(75).has("requests=6 stopped=budget").says("10 requests a day", "starts anew on")
	p.transform(75).has("requests=0")
	p.transform(0, "--dry-run").says("more than is left")
	p.withBudget("requests: 12", step(api))
	p.transform(75).has("requests=2")
	equal(t, "the day's spending", p.column("spending.jsonl", "requests"), "12")
}

func TestABudgetStartsAnewWithItsPeriod(t *testing.T) {
	for per, requests := range map[string]int{"day": 8, "month": 5, "run": 10} {
		p, api := newProject(t), serve(t, upper)
		p.items(30, nil)
		today := p.withBudget("requests: 10, per: "+per, step(api))
		otherDay := today.Format("2006-01-") + map[bool]string{true: "02", false: "01"}[today.Day() == 1]
		const line = `{"day":%q,"requests":%d}` + "\r\n"
		spent := fmt.Sprintf(line+line+line, "2001-01-01", 9, otherDay, 3, today.Format(time.DateOnly), 2)
		p.must(os.MkdirAll(p.data(""), 0o777))
		p.must(os.WriteFile(p.data("spending.jsonl"), []byte(spent), 0o666))
		p.transform(75).has(fmt.Sprint("requests=", requests))
		equal(t, "the spending", p.column("spending.jsonl", "requests"), fmt.Sprint("9,3,", 2+requests))
	}
}

func TestACostBudgetNeedsEveryPrice(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(1, nil)
	for price, exit := range map[string]int{"pace: 0": 2, "price: {}": 2, "price: 0": 0, "price: {per_request: 0}": 0} {
		p.withBudget("cost: 1", step(api, "price: {per_request: 0.1}"), step(api, "name: free", price))
		if r := p.transform(exit); exit == 2 {
			r.says(`"free" has no price`, "price: 0")
		}
	}
}
