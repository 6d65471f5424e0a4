package fetch

import (
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ contentType, body, want string }{
		{"text/html; charset=Shift_JIS", "<meta charset=utf-8>\x87\x40", "①"},
		{"text/html", padding + "<meta charset=EUC-JP>\xc6\xfc", "日"},
		{"text/html", padding + "日", "日"},
		{"text/html", "caf\xe9", "café"},
		{"text/html; charset=latin1", "\ufeff日", "日"},
		{"text/html; charset=utf-8", "a\xffb", "a\ufffdb"},
	} {
		page := &Page{ContentType: c.contentType}
		if got, _ := page.Decode([]byte(c.body), nil); !strings.HasSuffix(string(got), c.want) {
			t.Errorf("%s: got %q, want %q", c.contentType, got[max(0, len(got)-20):], c.want)
		}
	}
}

func TestNamesPrivate(t *testing.T) {
	for want, hosts := range map[bool]string{
		true: "localhost a.localhost 127.0.0.2 10.1.1.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 " +
			"::1 fe80::1 fd00::1 ::ffff:10.0.0.1",
		false: "a.example 203.0.113.1 2001:db8::1",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if NamesPrivate(host) != want {
				t.Errorf("%s: want %v", host, want)
			}
		}
	}
}
