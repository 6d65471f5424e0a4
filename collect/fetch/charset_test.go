package fetch

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const (
	japanese = "東京都の物件、価格は八万円です"
	russian  = "Мельница на реке молола муку для трёх деревень"
	french   = "« L’été préféré », déjà créé à Noël : «été» où ça coûte 5 €…"
	german   = "Größe und Maße: „Äpfel“ für süße Grüße – 5 m²"
)

var samples = []struct{ charset, text string }{
	{"shift_jis", japanese}, {"shift_jis", "カタログ・サービス"}, {"euc-jp", japanese}, {"gbk", "河边的磨坊为三个村庄磨面粉"},
	{"big5", "河邊的磨坊為三個村莊磨麵粉"}, {"euc-kr", "강가의 방앗간은 세 마을의 밀을 빻았다"},
	{"windows-1251", russian}, {"koi8-r", russian}, {"windows-1253", "Ο μύλος στο ποτάμι άλεθε αλεύρι"},
}

func encoded(name, text string) string {
	found, _ := charset.Lookup(name)
	bytes, _ := found.NewEncoder().String(text)
	return bytes
}

func decoded(page Page, body string) (string, error) {
	text, _, err := page.Decode([]byte(body), nil)
	return string(text), err
}

func TestDecode(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ declared, body, want string }{
		{"Shift_JIS", "<meta charset=utf-8>\x87\x40", "①"},
		{"", padding + "<meta charset=EUC-JP>\xc6\xfc", "日"},
		{"", padding + "日", "日"},
		{"", "caf\xe9", "café"},
		{"latin1", "\ufeff日", "日"},
		{"utf-8", "a\xffb", "a\ufffdb"},
		{"", "<?xml version='1.0' encoding='EUC-JP'?>\xc6\xfc", "日"},
		{"", "<?xml version='1.0' encoding='UTF-16'?>日", "日"},
		{"", encoded("iso-2022-jp", japanese), japanese},
		{"", encoded("utf-16le", "<p>"+japanese), japanese},
		{"", encoded("latin1", french), french},
		{"", encoded("latin1", german), german},
		{"", encoded("latin1", "Informações: ação, não ••••• ¿Qué?"), "Informações: ação, não ••••• ¿Qué?"},
		{"latin1", french, french},
		{"", "<meta charset=Shift_JIS>" + japanese, japanese},
		{"gb2312", encoded("gb18030", "𠮷野家©"), "𠮷野家©"},
		{"gbk", encoded("gbk", "茅台"), "茅台"},
		{"utf-8", "<meta charset=latin1>" + encoded("latin1", german), german},
		{"latin1", "<meta charset=windows-1251>" + encoded("windows-1251", russian), russian},
		{"", "<script>" + encoded("sjis", strings.Repeat(japanese, 9)) + "</script>Kettle", "Kettle"},
		{"utf-8", strings.Repeat("\ufffd", 9), "\ufffd"},
	} {
		got, err := decoded(Page{ContentType: "text/html; charset=" + c.declared}, c.body)
		if err != nil || !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.declared, got[max(0, len(got)-60):], err, c.want)
		}
	}
}

func TestGarbledTextIsRefused(t *testing.T) {
	markup := "<script>" + strings.Repeat("var a = b; ", 500) + `</script><h1 class="a long list of names">`
	for _, sample := range samples {
		body := markup + encoded(sample.charset, sample.text)
		for _, declared := range []string{"", "utf-8", "iso-8859-1"} {
			_, err := decoded(Page{ContentType: "text/html; charset=" + declared}, body)
			if err == nil || !strings.Contains(err.Error(), "charset") {
				t.Errorf("%s declared as %q: got %v", sample.charset, declared, err)
			}
		}
		for _, read := range []label{labelUTF8, labelLatin1} {
			if _, err := decoded(Page{RenderedFrom: string(read)}, string(read.decode([]byte(body)))); err == nil {
				t.Errorf("%s rendered as %s passes", sample.charset, read)
			}
		}
		got, err := decoded(Page{ContentType: "text/html; charset=" + sample.charset}, body)
		if err != nil || got != markup+sample.text {
			t.Errorf("%s, rightly declared, is misread: %v", sample.charset, err)
		}
	}
}

func TestOneStrayByteCostsOnlyItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		text := []rune([]string{japanese, russian, french, german}[random.IntN(4)])
		at := random.IntN(len(text) + 1)
		body := "<p>" + string(text[:at]) + string([]byte{byte(0x80 + random.IntN(0x80))}) + string(text[at:])
		declared := []string{"", "utf-8", "latin1"}[random.IntN(3)]
		got, err := decoded(Page{ContentType: "text/html; charset=" + declared}, body)
		if err != nil || strings.Replace(got, "\ufffd", "", 1) != "<p>"+string(text) {
			t.Fatalf("%q as %q: got %q, %v", body, declared, got, err)
		}
	}
}

func TestRenderedUTF8IsRestored(t *testing.T) {
	for view, want := range map[string]string{
		"dÃ©jÃ&nbsp; Â«vuÂ» © 日": "déjà «vu» © 日",
		"æ\u009d±äº¬":            "東京",
		french:                   french,
		german + " CAFÉ»":        german + " CAFÉ»",
	} {
		if got, err := decoded(Page{RenderedFrom: "windows-1252"}, view); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestRenderedInAnEastAsianEncoding(t *testing.T) {
	for _, sample := range samples {
		read := label(sample.charset)
		if read.table() != nil {
			continue
		}
		page := Page{RenderedFrom: sample.charset}
		if got, err := decoded(page, sample.text); err != nil || got != sample.text {
			t.Errorf("%s, rightly read: got %q, %v", read, got, err)
		}
		misread := string(read.decode([]byte(strings.Repeat(sample.text, 2))))
		if got, err := decoded(page, misread); err == nil {
			t.Errorf("UTF-8 read as %s: got %q", read, got)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("<?xml version='1.0' encoding='EUC-JP'?>\xc6\xfc", "")
	f.Add("dÃ©jÃ&nbsp;", "latin1")
	f.Fuzz(func(t *testing.T, body, name string) {
		if got, _ := decoded(Page{ContentType: "text/html; charset=" + name}, body); !utf8.ValidString(got) {
			t.Errorf("%q as %q gives %q", body, name, got)
		}
		_, _ = decoded(Page{RenderedFrom: name}, body)
	})
}
