package urls

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const page = "http://a.test/one/two?q=/x"

func TestPage(t *testing.T) {
	for reference, want := range map[string]string{
		"three":            "http://a.test/one/three",
		"../x/./y#top":     "http://a.test/x/y",
		"?p=2":             "http://a.test/one/two?p=2",
		"":                 page,
		"HTTP://A.TEST:80": "http://a.test/",
		`\x\y`:             "http://a.test/x/y",
		" /a b\n":          "http://a.test/a%20b",
		"//日本.test":        "http://xn--wgv71a.test/",
		"/#/item/1":        "http://a.test/#/item/1", "http://0x7f.1/": "http://127.0.0.1/",
		"mailto:a@a.test": "", "javascript:x()": "", "http://user:pw@a.test/": "", "http://[": "",
	} {
		if got, _ := NewBase(page, nil).Page(reference); got != want {
			t.Errorf("%q: got %q, want %q", reference, got, want)
		}
	}
}

func checkPlain(t *testing.T, reference string) {
	t.Helper()
	base := NewBase(page, nil)
	if plain, ok := base.resolvePlain(reference); ok {
		if full, _ := base.resolveFully(reference); plain != full {
			t.Fatalf("%q: the shortcut gives %q, the parser %q", reference, plain, full)
		}
	}
}

func TestTheShortcutAgreesWithTheParser(t *testing.T) {
	const alphabet = "aZ1//..??#&=+,~_-:%@ "
	random := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		reference := make([]byte, random.IntN(7))
		for i := range reference {
			reference[i] = alphabet[random.IntN(len(alphabet))]
		}
		checkPlain(t, string(reference))
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("/a/b?c=d#e")
	f.Fuzz(checkPlain)
}

func TestExpand(t *testing.T) {
	got, _ := Expand("/{a,b}/{08..12..2}?f={\"x\":1,\"y\":2}")
	if len(got) != 6 || !slices.Contains(got, `/b/08?f={"x":1,"y":2}`) {
		t.Errorf("got %q", got)
	}
	for _, pattern := range []string{"{5..1}", "{1..5..0}", "{1..2000}{1..2000}", "{1..99999999999999999999}"} {
		if _, err := Expand(pattern); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
}

func TestScope(t *testing.T) {
	scope := Scope{Own: []string{"a.test"}, More: []string{"*.b.test", "c.test"}}
	for address, want := range map[string]bool{
		"https://a.test/": true, "http://a.test:81/": false,
		"http://x.a.test/": false, "http://a.test.evil.test/": false,
		"http://x.b.test/": true, "http://xb.test/": false, "http://c.test:81/": true,
	} {
		if scope.Allows(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
