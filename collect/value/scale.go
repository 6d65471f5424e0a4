package value

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// scale is a word or sign that multiplies a number by a power of ten.
type scale struct {
	// length is 0 if there is none. The power is unclear if it is not understood.
	length, power int
}

const unclear = -1

var (
	scaleWords = byWord(map[int]string{
		2: "hundred hundert ร้อย",
		3: "thousand thousands tausend tsd mille mila duizend tusen tusind tuhat tuhatta tys tysięcy tysiące tis " +
			"tisíc ezer mii тыс тысяч тысячи тысяча тис тисяч хил χιλ χιλιάδες ribu rb nghìn ngàn " +
			"ألف الف آلاف هزار אלף אלפים हज़ार हजार হাজার keur teur tkr tsek ksek kchf kusd",
		5: "lakh lakhs lac lacs लाख লাখ",
		6: "mio mn mln mill mnkr mkr msek mnok mdkk meur musd mchf milj млн εκατ εκατομμύρια εκατομμύριο " +
			"juta jt triệu مليون ملايين میلیون מיליון",
		7:  "crore crores करोड़ কোটি",
		9:  "bn bln bil mrd mld mia mds md mdkr miliar milyar млрд δισ δισεκατομμύρια tỷ tỉ مليار مليارات میلیارد מיליארד",
		12: "tn trn triliun трлн",
	})
	// Most languages of Europe spell these in a way of their own.
	scaleStems = []struct {
		stem  *regexp.Regexp
		power int
	}{
		{regexp.MustCompile(`^(mil+[ijyh]?[oóãõ][^m]*|миллион.*|мільйон.*|милион.*)$`), 6},
		{regexp.MustCompile(`^(mil+[ijy]?[aá]rd.*|миллиард.*|мільярд.*|милиард.*|bilh[ãõ].*)$`), 9},
		{regexp.MustCompile(`^(bill[oó]n(es)?|billionen|bilion.*|bili[ãõ].*|biljoe?n.*|trilh[ãõ].*|триллион.*)$`), 12},
		{regexp.MustCompile(`^((bi|tri|quadri|quinti)l+[ijyh]?[oóa].*|dozens?|dutzend|bio|myriad)$`), unclear},
	}
	// scaleSigns need no space after them.
	scaleSigns = byWord(map[int]string{
		1: "十 십", 2: "百 백", 3: "千 仟 천 พัน", 4: "万 萬 만 หมื่น", 5: "แสน", 6: "ล้าน", 8: "億 亿 억", 12: "兆 조",
	})
	scaleSign = regexp.MustCompile(`^ ?([十百千仟万萬億亿兆십백천만억조]|พัน|หมื่น|แสน|ล้าน)`)
	// signInWord begins with one of those, but is a unit or another word.
	signInWord = regexp.MustCompile(`^ ?([千百兆][克米瓦卡焦帕伏赫字分]|조[^원\d ])`)
	wordAfter  = regexp.MustCompile(`^( ?)(\pL[\pL\pM]*)\.?`)
	counted    = regexp.MustCompile(`^ (?i:views?|followers?|subscribers?|likes?|downloads?|users?|plays?|people)\b`)
	// perUnit may be written close after a price.
	perUnit = strings.Fields("ea pp pm pw pa pn mo yr hr kg lb oz ft pc p c x")
)

// scaleAt returns the scale at the start of the text after a numeral.
func (r *reading) scaleAt(text string) scale {
	if m := scaleSign.FindStringSubmatch(text); m != nil && !signInWord.MatchString(text) {
		return scale{len(m[0]), scaleSigns[m[1]]}
	}
	m := wordAfter.FindStringSubmatch(text)
	if m == nil {
		return scale{}
	}
	isClose, word, rest := m[1] == "", m[2], text[len(m[0]):]
	power := r.powerOfWord(strings.ToLower(word))
	if power == 0 && utf8.RuneCountInString(word) <= 2 && currencyOf(word) == noCurrency {
		power = r.powerOfLetters(word, isClose, rest)
	}
	if power == 0 {
		return scale{}
	}
	return scale{len(m[0]), power}
}

func (r *reading) speaks(languages ...string) bool {
	return slices.Contains(languages, r.likelyLocale().language)
}

func choose(known bool, power, otherwise int) int {
	if known {
		return power
	}
	return otherwise
}

// powerOfWord returns 0 for a word that is no scale.
func (r *reading) powerOfWord(word string) int {
	switch word {
	case "billion", "billions":
		return choose(r.speaks("de", "fr", "da"), unclear, 9)
	case "trillion", "trillions":
		return choose(r.speaks("de", "fr", "da"), unclear, 12)
	case "mil":
		return r.powerOfMil()
	case "bin":
		return choose(r.speaks("tr") || r.currency == commaCurrency, 3, 0)
	case "cr": // or a credit
		return choose(r.currency == rupee, 7, unclear)
	case "dr": // a debit
		return unclear
	case "tr":
		return choose(r.speaks("vi") || r.currency == wholeCurrency, 6, unclear)
	}
	if power := scaleWords[word]; power != 0 {
		return power
	}
	for _, s := range scaleStems {
		if s.stem.MatchString(word) {
			return s.power
		}
	}
	return 0
}

func (r *reading) powerOfMil() int {
	switch {
	case r.speaks("es", "pt", "ca", "gl") || strings.Contains(r.text, "R$") || strings.Contains(r.text, "mil mill"):
		return 3
	case r.speaks("cs", "sk", "ro") || strings.Contains(r.text, "Kč") || r.speaks("en") && r.currency != noCurrency:
		return 6
	}
	return unclear
}

// powerOfLetters reads a letter or two that may be a scale or a unit: M is a million or a size, m a million or a metre.
func (r *reading) powerOfLetters(letters string, isClose bool, rest string) int {
	_, currencyFollows := trimCurrencyAfter(rest)
	isMoney := r.hasCurrencyBefore || currencyFollows
	switch letters {
	case "k", "K", "к", "К":
		return choose(isMoney || isClose, 3, 0)
	case "M", "М":
		if strings.Contains(r.text, "Rp") {
			return 9 // miliar
		}
		return choose(isMoney || counted.MatchString(rest), 6, unclear)
	case "B":
		return choose(isMoney || counted.MatchString(rest), 9, unclear)
	}
	switch lower := strings.ToLower(letters); {
	case !isMoney:
		return 0
	case lower == "m" && (isClose || currencyFollows) && !strings.HasPrefix(rest, "2") || letters == "MM":
		return 6
	case lower == "b" && isClose:
		return 9
	case letters == "T" && r.hasCurrencyBefore && isClose:
		return 12
	case letters == "L" && r.currency == rupee:
		return 5
	case lower == "m" || lower == "t" || lower == "e" && currencyFollows || isClose && !slices.Contains(perUnit, lower):
		return unclear
	}
	return 0
}
