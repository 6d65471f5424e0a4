package value

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	iso "golang.org/x/text/currency"
)

// currency is what the currency beside a number says of how that is written.
type currency int

// A later kind says more than an earlier.
const (
	noCurrency currency = iota
	anyCurrency
	euro
	rupee
	// franc has a decimal point in all of Switzerland's languages.
	franc
	// commaCurrency is of countries that write a decimal comma.
	commaCurrency
	// wholeCurrency has no smaller unit in daily use, and thousandthCurrency has one of a thousandth.
	wholeCurrency
	thousandthCurrency
)

var currencies = byWord(map[currency]string{
	anyCurrency: "dollar dollars pound pounds peso pesos franc francs rm s/ 元 圆 บาท درهم ريال جنيه ksh",
	euro:        "€ eur euro euros ευρώ евро",
	franc:       "chf fr sfr",
	rupee:       "₹ ₨ rs inr pkr npr bdt ৳ tk rupee rupees रु र",
	commaCurrency: "zł zl pln kč kc czk r$ brl reais lei ron tl ₺ try ₽ р руб рублей rub грн ₴ uah kr sek nok dkk " +
		"лв bgn kn din дин rsd dinara ars",
	wholeCurrency: "₫ đ vnd vnđ đồng rp idr ¥ 円 jpy yen ₩ 원 krw huf forint clp cop pyg ₲ isk تومان ریال сум ₸ ₮ " +
		"fcfa cfa xof xaf",
	thousandthCurrency: "kd kwd bd bhd omr jd jod dt tnd lyd",
})

// byWord turns lists of words, parted by spaces, inside out.
func byWord[T comparable](lists map[T]string) map[string]T {
	all := map[string]T{}
	for meaning, list := range lists {
		for word := range strings.FieldsSeq(list) {
			all[word] = meaning
		}
	}
	return all
}

// currencyToken is a sign with the letters that say whose it is, a character that is a word by itself, or a word.
var currencyToken = regexp.MustCompile(`[A-Za-z]{0,3}\$|\p{Sc}|[円元圆원]|S/|[^\PL円元圆원][^\PL円元圆원]*\pM*`)

func currencyOf(token string) currency {
	last, _ := utf8.DecodeLastRuneInString(token)
	switch kind := currencies[strings.ToLower(token)]; {
	case token == "Ft": // in lower case it is a foot
		return wholeCurrency
	case token == "try" || token == "Try" || token == "cop":
		return noCurrency
	case kind != noCurrency:
		return kind
	case unicode.Is(unicode.Sc, last):
		return anyCurrency
	case len(token) == 3 && token == strings.ToUpper(token):
		if _, err := iso.ParseISO(token); err == nil && token != "ALL" && token != "TOP" {
			return anyCurrency
		}
	}
	return noCurrency
}

// currencyIn returns the kind that a text names.
func currencyIn(text string) (kind currency) {
	for _, token := range currencyToken.FindAllString(text, -1) {
		kind = max(kind, currencyOf(token))
	}
	return kind
}

// trimCurrencyBefore takes a currency, and the spaces around it, off the end of a text.
func trimCurrencyBefore(text string) (rest string, found bool) {
	for {
		trimmed := strings.TrimSuffix(strings.TrimRight(text, " "), ".")
		tokens := currencyToken.FindAllString(trimmed, -1)
		if tokens == nil {
			return text, found
		}
		last := tokens[len(tokens)-1]
		if !strings.HasSuffix(trimmed, last) || currencyOf(last) == noCurrency {
			return text, found
		}
		text, found = strings.TrimSuffix(trimmed, last), true
	}
}

// trimCurrencyAfter takes a currency off the start of a text.
func trimCurrencyAfter(text string) (rest string, found bool) {
	trimmed := strings.TrimLeft(text, " ")
	first := currencyToken.FindString(trimmed)
	if first == "" || !strings.HasPrefix(trimmed, first) || currencyOf(first) == noCurrency {
		return text, false
	}
	return strings.TrimPrefix(trimmed[len(first):], "."), true
}
