package collect

import (
	"testing"

	"thresh/pipeline/jobfile"
)

// The hashes are those of the release at 0217cf1. A change to one would fetch users' pages again.
func TestFetchHashesAreThoseOfTheRelease(t *testing.T) {
	file, err := jobfile.Parse("job.yaml", []byte(`
start: http://shop.test/
locale: de-DE
user_agent: <bot>
browser: {timezone: Europe/Berlin, viewport: 800x600}
login: {check: a.logout}
pages:
  plain: {render: http, fields: {title: h1}}
  busy:
    wait: h1 > b
    scroll: {more: button, container: main, max_steps: 7}
    actions: [{click: a, optional: true}, {fill: b, value: x}, {select: c, value: y}, {press: Tab}, {sleep: 1s}]
    fields: {stock: {xhr: /api, json: count}}
`))
	if err != nil {
		t.Fatal(err)
	}
	var config Config
	if err := file.Decode(&config); err != nil {
		t.Fatal(err)
	}
	plan, err := Compile(&config)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"2bl7oasdmkuui", "idmwgr1nvs7v"} {
		if got := plan.types[i].fetchHash; got != want {
			t.Errorf("%s has the hash %s, want %s", plan.types[i].Name, got, want)
		}
	}
}
