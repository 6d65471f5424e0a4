package fetch

import (
	"strings"
	"testing"
)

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
