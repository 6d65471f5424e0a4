package secret

import "testing"

func TestAnswersKeepTheirOwnWords(t *testing.T) {
	for _, c := range []struct {
		secret, answer, want string
		places               int
	}{
		{"anything", `"It fits anything."`, `"It fits anything."`, 0},
		{"anything", `{"result":"anything"}`, `{"result":"anything"}`, 0},
		{"anything", `{"key":"anything","monkey":"anything"}`, `{"key":"anything","monkey":"anything"}`, 0},
		{"anything", `{"token":"anything"}`, `{"token":"anything"}`, 0},
		{"anything", `"the bearer anything, ?monkey=anything"`, `"the bearer anything, ?monkey=anything"`, 0},
		{"password", `"Bearer passwords"`, `"Bearer passwords"`, 0},
		{"not-needed", `"A coat is not-needed."`, `"A coat is not-needed."`, 0},
		{"Password", `"Password reset"`, `"Password reset"`, 0},
		{"12345678", `[0.12345678]`, `[0.12345678]`, 0},
		{"test", `"Bearer test"`, `"Bearer test"`, 0},
		{"anything", `"anything: Bearer anything"`, `"anything: Bearer [redacted]"`, 1},
		{"anything", `{"api_key":"anything","u":"?key=anything"}`, `{"api_key":"[redacted]","u":"?key=[redacted]"}`, 2},
		{"hunter22", `"you sent hunter22"`, `"you sent [redacted]"`, 1},
		{"aBcDeFgHiJ", `"xaBcDeFgHiJx"`, `"x[redacted]x"`, 1},
		{"correct-horse-battery", `"correct-horse-battery"`, `"[redacted]"`, 1},
		{"Bearer a/b+c/d+e", `"a%2Fb%2Bc%2Fd%2Be a\/b+c\/d+e"`, `"[redacted] [redacted]"`, 2},
	} {
		got, places := NewMasker(c.secret).Answer([]byte(c.answer))
		if string(got) != c.want || places != c.places {
			t.Errorf("%s in %s: got %s in %d places, want %s in %d", c.secret, c.answer, got, places, c.want, c.places)
		}
	}
}

func TestMessagesLoseEvenOrdinarySecrets(t *testing.T) {
	got := NewMasker("anything", "test", "abc").Message("test anything abc")
	if want := "[redacted] [redacted] abc"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
