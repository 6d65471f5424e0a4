package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// browsers lists the live processes that the project's runs have started, by the TMPDIR that they inherit.
func (p *project) browsers() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		environment, _ := os.ReadFile(path + "/environ")
		command, _ := os.ReadFile(path + "/cmdline")
		mark := []byte(p.tmp + "/thresh-browser-")
		if bytes.Contains(environment, mark) || bytes.Contains(command, mark) {
			pid, _ := strconv.Atoi(filepath.Base(path))
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestNoBrowserOrProfileOutlivesARun(t *testing.T) {
	p, site := withBrowser(t), serve(t, shop{count: 150, script: true}.handle)
	p.crawl(site, shopPages, "render: browser", "retries: 0")
	midway := func() *process {
		r, from := p.start("collect", "job.yaml", "--json"), site.seen()
		eventually(t, "pages", func() bool { return site.seen() > from+15 })
		equal(t, "a browser is running", len(p.browsers()) > 0, true)
		return r
	}
	gone := func() { eventually(t, "the browser to exit", func() bool { return p.browsers() == nil }) }

	r := midway()
	p.must(r.Process.Signal(syscall.SIGTERM))
	r.exits(143)
	gone()
	midway().kill()
	gone()

	r = midway()
	for _, pid := range p.browsers() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	r.exits(0).has("items=150 failed_pages=0")
	gone()
	left, _ := os.ReadDir(p.tmp)
	equal(t, "temporary files", len(left), 0)
}

func TestLosingARemoteBrowserMovesItsPages(t *testing.T) {
	p, site := withBrowser(t), serve(t, shop{count: 120, script: true}.handle)
	browsers, remote := p.startRemoteBrowsers()
	p.crawl(site, shopPages, "render: browser", "retries: 0", remote)
	r := p.start("collect", "job.yaml", "--json")
	eventually(t, "pages", func() bool { return site.seen() > 30 })
	browsers[1].kill()
	r.exits(0).has("items=120 failed_pages=0").says("its pages go to the others")

	browsers[0].kill()
	p.collect(1).says("is not available")
}

// startRemoteBrowsers also returns the setting that names them.
func (p *project) startRemoteBrowsers() (browsers []*process, setting string) {
	var endpoints []string
	for _, name := range []string{"one", "two"} {
		profile := filepath.Join(p.tmp, name)
		b := p.startProgram(needBrowser(p.T),
			"--headless", "--no-sandbox", "--disable-background-networking", "--disable-component-update",
			"--remote-debugging-port=0", "--user-data-dir="+profile, "about:blank")
		p.Cleanup(b.kill)
		var port []byte
		eventually(p.T, "the browser's port", func() bool {
			port, _ = os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
			return bytes.Contains(port, []byte("\n"))
		})
		browsers = append(browsers, b)
		endpoints = append(endpoints, "http://127.0.0.1:"+strings.Fields(string(port))[0])
	}
	p.env = []string{"THRESH_BROWSER=/none"}
	return browsers, fmt.Sprintf("browser: {remote: [%s]}", strings.Join(endpoints, ", "))
}

func TestALoginReachesEveryRemoteBrowser(t *testing.T) {
	p, members := withBrowser(t), &memberShop{}
	site := serve(t, members.handle)
	_, remote := p.startRemoteBrowsers()
	const pages = "\n    item: {wait: .logout, fields: {sku: {css: script, json: sku}}}"
	login := "login: {url: '" + site.URL + "/login', check: .logout, " +
		"actions: [{fill: '#email', value: a@b.example}, {fill: '#password', value: correct-horse}, click: button]}"
	p.crawl(site, pages, "start: "+site.URL+"/product/{1..30}", "render: browser", login, remote)
	p.collect(0).has("items=30 failed_pages=0")
	atMost(t, "logins", members.logins, 3)
}
