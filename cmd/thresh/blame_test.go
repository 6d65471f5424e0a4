package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnInputThatFailsAloneIsPermanentAfterThreeRuns(t *testing.T) {
	for _, status := range []int{400, 403, 404, 500} {
		for _, id := range []string{"00001", "00011", "00020"} {
			t.Run(fmt.Sprint(status, " for ", id), func(t *testing.T) {
				p, api := parallel(t), serve(t, failing(status, holding(id)))
				p.items(20, nil)
				p.steps(step(api, map[bool]string{true: batchOf50, false: "concurrency: 1"}[id == "00011"]))
				p.transform(75).has("done=19 permanent=0")
				p.transform(75).has("permanent=0")
				p.transform(0).has("permanent=1")
				equal(t, "the reason", p.column("failures.jsonl", "reason"), "api_error")
				p.transform(0).has("requests=0")
			})
		}
	}
}

func TestAnOutageMakesNothingPermanent(t *testing.T) {
	for status, exit := range map[int]int{400: 75, 403: 77, 503: 75} {
		for _, answeredFirst := range []int{0, 15} {
			t.Run(fmt.Sprint(status, " after ", answeredFirst), func(t *testing.T) {
				p, api := parallel(t), serve(t, upper)
				p.items(20, nil)
				p.steps(step(api, "retries: 2"))
				p.transform(0)
				api.set(failing(status, func(x *exchange) bool { return x.number > 20+answeredFirst }))
				p.items(45, nil)
				for range 4 {
					p.transform(exit).has("permanent=0")
				}
				api.set(upper)
				p.transform(0)
				p.checkOutput(45)
			})
		}
	}
}

func TestAnOutageThatOneCallOvertookMakesNothingPermanent(t *testing.T) {
	for status, body := range map[int]string{400: `{"error":"no credit"}`, 200: `{"result":null}`} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			p, overtaken := parallel(t), make(chan struct{})
			api := serve(t, func(x *exchange) {
				switch {
				case x.holds("00001") || x.holds("00002") || x.holds("00003"):
					upper(x)
				case x.holds("00008"):
					upper(x)
					close(overtaken)
				default:
					<-overtaken
					x.reply(status, "%s", body)
				}
			})
			p.items(10, nil)
			p.steps(step(api, "concurrency: 8"))
			for range 3 {
				p.transform(75).has("done=4 permanent=0")
			}
			api.set(upper)
			p.transform(0).has("done=10")
		})
	}
}

func TestAFewNewInputsAreJudgedByTheStepsEarlierResults(t *testing.T) {
	p, api := parallel(t), serve(t, upper)
	p.items(20, nil)
	p.steps(step(api))
	p.transform(0)
	api.set(func(x *exchange) { x.reply(200, `{"result":null}`) })
	p.items(23, nil)
	p.transform(0).has("permanent=3 requests=3")
	p.transform(0).has("requests=0")

	api.set(failing(403, always))
	p.items(24, nil)
	p.transform(75).has("stopped=null permanent=3")
}

func TestAFailureAtTheEndDoesNotExcuseEarlierOnes(t *testing.T) {
	p := parallel(t)
	api := serve(t, failing(503, func(x *exchange) bool { return x.holds("00002") || x.holds("00009") }))
	p.items(9, nil)
	p.steps(step(api, "retries: 0", "concurrency: 1"))
	p.transform(75)
	p.transform(75)
	p.transform(75).has("failed=2 permanent=1")
}

func TestAnInputThatTimesOutIsSentTwiceARunForThreeRuns(t *testing.T) {
	for _, setting := range []string{"concurrency: 8", batchOf50} {
		t.Run(setting[:5], func(t *testing.T) {
			p := parallel(t)
			api := serve(t, func(x *exchange) {
				if x.holds("00002") {
					x.hang()
				}
				upper(x)
			})
			p.items(6, nil)
			p.steps(step(api, setting, "timeout: 1500ms"))
			for run, exit := range []int{75, 75, 0, 0} {
				p.transform(exit).has("done=5")
				equal(t, "times sent", api.timesSent("00002"), min(2*(run+1), 6))
			}
			api.set(upper)
			p.steps(step(api, setting, "timeout: 1m"))
			p.transform(0).has("done=6 requests=1")
		})
	}
}

func TestARunInWhichEveryItemFailsForGoodNeedsAPerson(t *testing.T) {
	p, api := parallel(t), serve(t, failing(413, always))
	p.steps(step(api))
	p.items(24, nil)
	p.transform(0).has("permanent=24")
	p.remove("")
	p.items(25, nil)
	p.transform(65).says("all 25 items", "too_large")
	p.transform(65).has("requests=0")

	// Old failures are no news once the step works, but a night of new ones is.
	api.set(upper)
	p.items(26, nil)
	p.transform(0).has("done=1")
	p.transform(0).has("permanent=25")
	api.set(failing(413, always))
	p.items(51, nil)
	p.transform(65).has("requests=25")
}

func TestABatchThatOnlyDraws429IsMadeSmaller(t *testing.T) {
	p, api := parallel(t), serve(t, failing(429, func(x *exchange) bool { return len(x.texts()) > 6 }))
	p.items(300, nil)
	p.steps(step(api, "batch: {size: 100, results: data, index: index}"))
	p.transform(0)
	p.checkOutput(300)
}

func TestLargeAnswersTakeTurns(t *testing.T) {
	p := parallel(t)
	long := strings.Repeat("x", 1<<20)
	api := serve(t, func(x *exchange) { x.reply(200, `{"long":"%s","result":"%s"}`, long, x.texts()[0]) })
	p.items(24, nil)
	p.steps(step(api, "concurrency: 16"))
	// Each is of unknown length, so all but two must wait for a share, and none may wait for ever.
	p.transform(0).has("done=24 requests=24")
}

func TestAnInputThatEndsInBadRowsIsNoOutage(t *testing.T) {
	for _, setting := range []string{"concurrency: 1", "concurrency: 8", batchOf50} {
		t.Run(setting, func(t *testing.T) {
			p, api := parallel(t), serve(t, failing(400, holding("junk")))
			p.items(60, junkFrom(51, 60))
			p.steps(step(api, setting))
			p.transform(75).has("done=50 permanent=0")
			p.transform(75).has("permanent=0")
			p.transform(0).has("permanent=10")
			p.checkOutput(50)
		})
	}
}

func TestNoMatchesAtTheEndAreBoughtOnce(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		if x.holds("junk") {
			x.reply(200, `{"result":null}`)
		} else {
			upper(x)
		}
	})
	p.items(40, junkFrom(29, 40))
	p.steps(step(api))
	p.transform(0).has("done=28 permanent=12 requests=40")
	p.transform(0).has("requests=0")
}

func junkFrom(first, last int) map[int]string {
	texts := map[int]string{}
	for id := first; id <= last; id++ {
		texts[id] = fmt.Sprint("junk ", id)
	}
	return texts
}

func TestBatchesShrinkWhileTheirRepliesHaveTheWrongCount(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		var shouts []shout
		for _, text := range x.texts()[:min(len(x.texts()), 10)] {
			shouts = append(shouts, shout{Result: strings.ToUpper(text)})
		}
		x.json(shouts)
	})
	p.items(1000, nil)
	p.steps(step(api, "batch: {size: 40}", "concurrency: 1"))
	p.transform(0)
	p.checkOutput(1000)
	sent := 0
	for _, x := range api.take() {
		sent += len(x.texts())
	}
	atMost(t, "inputs sent", sent, 1000+2*40+2*20)
}

func TestAnInputThatHadAResultIsNotGivenUpForOneReplyWithout(t *testing.T) {
	for name, flags := range map[string][]string{"ttl: 1ms": nil, "concurrency: 8": {"--refresh", "loud"}} {
		t.Run(name, func(t *testing.T) {
			p, api := parallel(t), serve(t, upper)
			p.items(40, nil)
			p.steps(step(api, name))
			p.transform(0)
			api.set(func(x *exchange) {
				if x.holds("0001") {
					x.reply(200, `{"status":"maintenance"}`)
				} else {
					upper(x)
				}
			})
			p.transform(75, flags...).has("permanent=0")
			api.set(upper)
			p.transform(0)
			p.checkOutput(40)
		})
	}
}

func TestANoMatchIsAskedAgainOnceItsTTLIsOver(t *testing.T) {
	p := parallel(t)
	api := serve(t, func(x *exchange) {
		if x.holds("00002") {
			x.reply(200, `{"result":null}`)
		} else {
			upper(x)
		}
	})
	p.items(5, nil)
	p.steps(step(api, "ttl: 1ms"))
	p.transform(0).has("permanent=1")
	api.set(upper)
	p.transform(0)
	p.checkOutput(5)
}

func TestBlameOutlivesAChangeOfRules(t *testing.T) {
	p, api := parallel(t), serve(t, failing(404, holding("00002")))
	p.items(5, nil)
	p.steps(step(api))
	p.transform(75)
	p.transform(75)
	p.transform(0).has("permanent=1")
	p.steps(step(api, "result: length"))
	p.transform(0).has("requests=1 permanent=1")
	p.transform(0).has("requests=0")
	p.steps(step(api, "errors: {status: 404, reason: no_result}"))
	p.transform(0).has("requests=1 done=5")
}

func TestOldBadRowsSettleAndHoldUpNoNewOnes(t *testing.T) {
	for _, setting := range []string{"concurrency: 8", "batch: {size: 10, results: data, index: index}"} {
		t.Run(setting, func(t *testing.T) {
			p, api := parallel(t), serve(t, failing(500, holding("junk")))
			p.steps(step(api, setting))
			for night, exit := range []int{75, 75, 0} {
				p.items(72+2*night, junkFrom(61, 72))
				p.transform(exit)
				p.checkOutput(60 + 2*night)
			}
		})
	}
}

func TestUnderABudgetNewItemsComeBeforeOldFailuresAndExpiredAnswers(t *testing.T) {
	p, api := parallel(t), serve(t, failing(400, holding("junk")))
	job := "transform:\n  input: in.jsonl\n  budget: {requests: 6, per: run}\n  steps:\n%s"
	p.job(job, step(api, "ttl: 1ms"))
	for night := range 4 {
		p.items(6+4*night, junkFrom(1, 6))
		p.start("transform", "job.yaml").wait()
	}
	p.count("output.jsonl", 12)
}
