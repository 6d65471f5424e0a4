package urls

import "testing"

func TestSetQuery(t *testing.T) {
	for _, c := range [][3]string{
		{"/p", "a=1", "/p?a=1"},
		{"/p?q=a%20b&at=1&z#/x", "at=2", "/p?q=a%20b&at=2&z"},
		{"/p?page%5Bat%5D=1&t=a&t=b", "page[at]=2&n=5", "/p?page[at]=2&t=a&t=b&n=5"},
		{"/p?t=a&t=b", "t=c", "/p?t=c"},
	} {
		if got := SetQuery(c[0], c[1]); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestSeries(t *testing.T) {
	for want, paths := range map[string][]string{
		"/desks":      {"/desks", "/desks/", "/desks?page=2", "/desks/2", "/desks/page/3/", "/desks-4"},
		"/cat/7":      {"/cat/7", "/cat/7?p=2", "/cat/7/page/2", "/cat/7;jsessionid=AB"},
		"/l c=1 q=a":  {"/l?q=a&c=1", "/l?c=1&q=a&pagefrom=Oak&n=20"},
		"/c/7/a.html": {"/c/7/a1.html", "/c/7/a-22.html"},
	} {
		for _, path := range paths {
			if got := Series("http://127.0.0.1:80" + path); got != "http://127.0.0.1:80"+want {
				t.Errorf("%s: got %s", path, got)
			}
		}
	}
}
