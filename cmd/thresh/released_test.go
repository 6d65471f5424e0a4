package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// releasedFolder has a job, the data that the release at 0217cf1 made for it, and the requests that made it.
// Nothing in it may change: it stands for the folders that users have.
const releasedFolder = "testdata/released"

// releasedHosts is the proxy that plays the job's site and APIs.
func releasedHosts(x *exchange) {
	switch {
	case x.request.Host == "shop.test":
		shop{count: 12}.handle(x)
	case x.path == "/plain" && x.holds("Product 3"):
		x.reply(404, `{"error":"unknown"}`)
	case x.path == "/v2/translate":
		vendors(x)
	case x.path == "/v1/chat/completions":
		question, finish := x.body.Get("messages.1.content").Str, "stop"
		if question == "PRODUCT 5" {
			finish = "length"
		}
		x.reply(200, `{"choices":[{"finish_reason":%q,"message":{"content":"About %s"}}]}`, finish, question)
	default:
		upper(x)
	}
}

// questionsIn names what requests asked for: a page, or each input.
func questionsIn(requests []*exchange) (questions []string) {
	for _, x := range requests {
		if x.request.Host == "shop.test" {
			questions = append(questions, x.path)
		}
		for _, input := range x.body.Get("[text,messages.1.content]|@flatten").Array() {
			questions = append(questions, x.path+" "+input.Str)
		}
	}
	return questions
}

func releasedProject(t *testing.T) (*project, *server) {
	p, hosts := parallel(t), serve(t, releasedHosts)
	p.env = []string{"HTTP_PROXY=" + hosts.URL, "SHOP_API_KEY=first-key-0123456789"}
	p.must(os.CopyFS(p.dir, os.DirFS(releasedFolder)))
	return p, hosts
}

// TestMakeTheReleasedFolder is how the folder was made: a crawl, a transform
// that stopped at its limit, and a second crawl that was killed half way.
func TestMakeTheReleasedFolder(t *testing.T) {
	released := os.Getenv("THRESH_RELEASED")
	if released == "" {
		t.Skip("opt in by naming the released binary in THRESH_RELEASED")
	}
	p, hosts := releasedProject(t)
	p.remove("")
	p.startProgram(released, "collect", "job.yaml").exits(0)
	hosts.take()
	p.startProgram(released, "transform", "job.yaml", "--limit", "8").exits(75)
	asked := questionsIn(hosts.take())

	const pagesBeforeKill = 6
	hosts.set(func(x *exchange) {
		if x.number > pagesBeforeKill {
			x.hang()
		}
		releasedHosts(x)
	})
	crawl := p.startProgram(released, "collect", "job.yaml")
	eventually(t, "pages", func() bool { return hosts.seen() > pagesBeforeKill })
	crawl.kill()
	asked = append(asked, questionsIn(hosts.take()[:pagesBeforeKill])...)

	slices.Sort(asked)
	p.must(os.WriteFile(filepath.Join(releasedFolder, "asked.txt"), []byte(strings.Join(asked, "\n")+"\n"), 0o666))
	p.must(os.RemoveAll(filepath.Join(releasedFolder, "data")))
	p.must(os.CopyFS(filepath.Join(releasedFolder, "data"), os.DirFS(p.path("data"))))
}

func TestAReleasedFolderIsFinishedWithNoRepeatedRequest(t *testing.T) {
	asked, err := os.ReadFile(filepath.Join(releasedFolder, "asked.txt"))
	if err != nil {
		t.Fatal(err)
	}
	for _, lost := range []string{"nothing", "output.jsonl", "cache.db"} {
		t.Run("having lost "+lost, func(t *testing.T) {
			p, hosts := releasedProject(t)
			p.remove(lost)
			r := p.thresh(0, "run", "job.yaml", "--json")
			r.has("collect.resumed=true collect.unchanged=12 transform.done=11 transform.permanent=1")
			for _, question := range questionsIn(hosts.take()) {
				// The item that failed has no line, so its earlier steps are in the cache alone.
				inCacheAlone := strings.HasSuffix(question, "Product 5") || strings.Contains(question, " 5 ") ||
					strings.HasSuffix(question, "Product 5.")
				repeated := slices.Contains(strings.Split(string(asked), "\n"), question)
				if repeated && (lost != "cache.db" || !inCacheAlone) {
					t.Errorf("%s was asked again", question)
				}
			}
			p.checkReleasedOutput()
		})
	}
}

func (p *project) checkReleasedOutput() {
	p.Helper()
	p.count("output.jsonl", 11)
	for _, line := range p.lines("output.jsonl") {
		n := line.Get("price").Int()
		plain := fmt.Sprintf(`"PRODUCT %d"`, n)
		if n == 3 {
			plain = "null"
		}
		want := fmt.Sprintf(`[%s,"PRODUCT %d AT %[2]d",["FIRST, PRODUCT %[2]d.","THEN %[2]d MORE."],`+
			`"PRODUCT %[2]d","About PRODUCT %[2]d"]`, plain, n)
		equal(p.T, "results", line.Get("[plain,batched,chunked.#.result,german,chat]").Raw, want)
	}
	equal(p.T, "failures", p.column("failures.jsonl", "[step,reason]"), `["chat","unusable"]`)
}

func TestTheSearchForLeaksSeesIntoStoredPages(t *testing.T) {
	p, _ := releasedProject(t)
	const markup = `<i class="price">$12</i>`
	equal(t, "files with a page's markup", fmt.Sprint(p.holders(markup)),
		"[crawl/current/pages-1.bin crawl/last/pages-1.bin]")
}
