package value

import (
	"math/big"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxLength = 200

var (
	// A space groups digits only before exactly three more.
	numeral  = regexp.MustCompile(`(?:\d{1,3}(?: \d{3}\b)+|\d+|\B[.,]\d+)(?:[.,'’]\d+)*`)
	grouped  = regexp.MustCompile(`^[1-9]\d{0,2}(_\d{3})+$|^[1-9]\d?(_\d\d)+_\d{3}$`)
	unclear  = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
	unitWord = regexp.MustCompile(`^(?:[kK]\b|(?i: ?(?:thousand|million|billion|trillion|bn|mio|mrd)\b))`)
	// These may scale a number, or be a unit: M is a million or a size, m a million or a metre.
	vagueUnit = regexp.MustCompile(`^ ?(?:[MB]|(?i:mn|mil|mill\pL+|mili\pL+|billi\pL+|lakhs?|crores?|cr|tsd))\b|` +
		`^ ?(?:тыс|млн|млрд|[만억천亿萬])`)
	powerOfUnit  = regexp.MustCompile(`(?i)(m|ft)[23]\b`)
	minus        = regexp.MustCompile(`(?:^|[^\pL\d])[-−–▲△]\p{Sc}?$|^[-−] ?\p{Sc} ?$|\p{Sc} ?[-−]$`)
	accountant   = regexp.MustCompile(`^\(.*\p{Sc}.*\)$`)
	plainUnits   = strings.NewReplacer("m²", "m", "m³", "m", "ft²", "ft")
	groupMarks   = strings.NewReplacer(" ", "_", "'", "_", "’", "_")
	wordExponent = map[string]int64{
		"k": 3, "thousand": 3,
		"million": 6, "mio": 6,
		"billion": 9, "bn": 9, "mrd": 9,
		"trillion": 12,
	}
	kanjiPower = map[rune]int64{'十': 1, '百': 2, '千': 3, '万': 4, '億': 8, '兆': 12}
)

// Number reads the one number in text and returns it as JSON. It refuses a
// text with none or several, and one whose separators do not suit the locale.
func Number(text string, locale Locale) (string, bool) {
	// Normalising would turn 10² into 102, and 1½ into 11⁄2.
	text = plainUnits.Replace(text)
	if len(text) > maxLength || strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.No, r) }) {
		return "", false
	}
	text = powerOfUnit.ReplaceAllString(norm.NFKC.String(text), "$1")
	at := numeral.FindStringIndex(text)
	if at == nil {
		return "", false
	}
	before := text[:at[0]]
	hasCurrency := strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	if locale.tag == "" && unclear.MatchString(text[at[0]:at[1]]) && hasCurrency {
		return "", false // 1.299 € is a thousand and more in half of the world
	}
	total, after, ok := readAmount(text[at[0]:], locale)
	if !ok || strings.ContainsAny(after, "0123456789") || strings.ContainsAny(before, "十百千万億") {
		return "", false
	}
	mayBeMillions := hasCurrency && (after == "m" || strings.HasPrefix(after, "m "))
	if mayBeMillions || vagueUnit.MatchString(after) || accountant.MatchString(text) {
		return "", false
	}
	if minus.MatchString(before) {
		total.Neg(total)
	}
	decimals, _ := total.FloatPrec()
	return total.FloatString(decimals), true
}

// readAmount reads a numeral with its multipliers, as in 1.5k or 1億2000万.
func readAmount(text string, locale Locale) (total *big.Rat, rest string, ok bool) {
	total = new(big.Rat)
	group := new(big.Rat) // what stands since the last 万, 億 or 兆
	lastLarge := int64(99)
	for scaled := true; scaled; {
		at := numeral.FindStringIndex(text)
		if at == nil || at[0] > 0 {
			break
		}
		amount, ok := readNumeral(text[:at[1]], locale)
		if !ok {
			return nil, "", false
		}
		text, scaled = text[at[1]:], false
		if word := unitWord.FindString(text); word != "" {
			scale(amount, wordExponent[strings.ToLower(strings.TrimSpace(word))])
			text = text[len(word):]
		}
		for _, r := range strings.TrimPrefix(text, " ") {
			power := kanjiPower[r]
			if power == 0 {
				break
			}
			text, scaled = strings.TrimPrefix(text, " ")[len(string(r)):], true
			if power < 4 {
				scale(amount, power)
				continue
			}
			if power >= lastLarge {
				return nil, "", false
			}
			total.Add(total, scale(group.Add(group, amount), power))
			group, amount, lastLarge = new(big.Rat), new(big.Rat), power
		}
		group.Add(group, amount)
	}
	return total.Add(total, group), text, true
}

func scale(amount *big.Rat, power int64) *big.Rat {
	return amount.Mul(amount, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(power), nil)))
}

func readNumeral(text string, locale Locale) (*big.Rat, bool) {
	decimal, thousands := ".", ","
	if locale.decimalComma {
		decimal, thousands = ",", "."
	}
	whole, fraction, _ := strings.Cut(text, decimal)
	whole = groupMarks.Replace(strings.ReplaceAll(whole, thousands, "_"))
	if strings.Contains(whole, "_") && !grouped.MatchString(whole) || strings.Trim(fraction, "0123456789") != "" {
		return nil, false
	}
	return new(big.Rat).SetString("0" + strings.ReplaceAll(whole, "_", "") + "." + fraction + "0")
}
