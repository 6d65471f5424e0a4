package mask

import (
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	"thresh/collect/urls"
	"thresh/pipeline/secret/spelling"
)

func respell(random *rand.Rand, value string) string {
	var out strings.Builder
	for _, r := range value {
		format := []string{"", "%%%02X", "%%%02x", "%%25%02X"}[random.IntN(4)]
		if r == ' ' && random.IntN(2) == 0 {
			r = '+'
		}
		if format == "" || r < 0x80 && spelling.IsAlphanumeric(byte(r)) {
			out.WriteRune(r)
			continue
		}
		for _, c := range []byte(string(r)) {
			fmt.Fprintf(&out, format, c)
		}
	}
	return out.String()
}

func TestAnySpellingIsMaskedAndRestored(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	alphabet := []rune(`abcdefXYZ0123456789/+= &%-_.~@:;?<"'\é😀`)
	for round := range 5000 {
		value := ""
		for range 8 + random.IntN(20) {
			value += string(alphabet[random.IntN(len(alphabet))])
		}
		config := Config{Secrets: []string{value}}
		if round%2 == 0 {
			config.Starts = []string{"http://h/?key=" + value}
		}
		written := value
		if spelling.Unescape(value) == value {
			written = respell(random, value)
		}
		link := "http://h/list?key=" + written + "&page=2"
		s := New(config)
		masked := html.UnescapeString(string(s.maskBody([]byte(html.EscapeString(link)))))
		quoted, _ := json.Marshal(link)
		var fromJSON string
		_ = json.Unmarshal(s.maskBody([]byte(strings.ReplaceAll(string(quoted), "/", `\/`))), &fromJSON)
		want, _ := urls.Normalise(link)
		for _, got := range []string{masked, fromJSON} {
			hidden := standIns.ReplaceAllString(got, "") == "http://h/list?key=&page=2"
			if !hidden || New(config).Restore(got) != want {
				t.Fatalf("%q in %q became %q, then %q", value, link, got, s.Restore(got))
			}
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("abc/def/0123456789==", `?key=abc%2fdef\/0123456789&#61;=`)
	f.Add("1", "http://h/?key=1&REDACTED_0-v_")
	f.Fuzz(func(t *testing.T, value, text string) {
		s := inStart(value, "http://h/?key="+value)
		s.Restore(s.URL(text))
		s.Message(text)
		masked := s.maskBody([]byte(text + " " + value))
		for _, part := range standIns.Split(string(masked), -1) {
			if len(value) >= 8 && strings.Contains(part, value) {
				t.Errorf("%q is still in %q", value, masked)
			}
		}
	})
}
