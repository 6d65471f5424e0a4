package value

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var (
	// exponent follows a numeral, and powerOfTen stands alone.
	exponent = regexp.MustCompile(
		`^(?:[eE]([-+]?\d{1,3})\b| ?[×x*·] ?10(?:\^([-+]?\d{1,3})|([` + raised + `]{1,4})))`)
	powerOfTen = regexp.MustCompile(`^10(?:\^|[` + raised + `])`)
	// kelvin is a colour of light, and no number of thousands.
	kelvin = regexp.MustCompile(`^\d{4,}K`)
)

// term is a numeral times its scales, whose power it keeps.
type term struct {
	amount *big.Rat
	power  int
}

// readAmount reads a numeral with its scales, as in 1.5k, 2 crore 50 lakh or 1億2000万.
func (r *reading) readAmount(text string) (total *big.Rat, rest string, err error) {
	if powerOfTen.MatchString(text) {
		text = "1×" + text
	}
	if kelvin.MatchString(text) && r.currency == noCurrency {
		return nil, "", errScale
	}
	var terms []term
	for terms == nil || terms[len(terms)-1].power > 0 {
		next := strings.TrimPrefix(text, " ")
		digits := numeral.FindString(next)
		if digits == "" || !strings.HasPrefix(next, digits) {
			break
		}
		text = next[len(digits):]
		amount, err := r.readNumeral(digits, text)
		if err != nil {
			return nil, "", err
		}
		if m := exponent.FindStringSubmatch(text); m != nil && terms == nil {
			if m[1] != "" && isDigit(rune(m[1][0])) && !strings.ContainsAny(digits, ".,") {
				return nil, "", errSeveral // more likely a code, such as 1e5
			}
			amount, err = withExponent(amount, m[1]+m[2]+lower(m[3]))
			return amount, text[len(m[0]):], err
		}
		if terms, text, err = r.addTerm(terms, amount, text); err != nil {
			return nil, "", err
		}
	}
	total = new(big.Rat)
	for _, t := range terms {
		total.Add(total, t.amount)
	}
	return total, text, nil
}

// addTerm applies the scales at the start of text to an amount.
func (r *reading) addTerm(terms []term, amount *big.Rat, text string) (_ []term, rest string, err error) {
	power := 0
	for s := r.scaleAt(text); s.length > 0; s = r.scaleAt(text) {
		if s.power <= power {
			return nil, "", errScale
		}
		// A larger scale takes in the smaller ones before it, as 万 does in 3千5百万.
		for len(terms) > 0 && terms[len(terms)-1].power < s.power && scaleSign.MatchString(text) {
			amount.Add(amount, terms[len(terms)-1].amount)
			terms = terms[:len(terms)-1]
		}
		timesTen(amount, s.power)
		power += s.power
		text = text[s.length:]
	}
	if len(terms) > 0 && !r.continues(terms[len(terms)-1], term{amount, power}, text) {
		return nil, "", errSeveral
	}
	return append(terms, term{amount, power}), text, nil
}

// continues reports whether a term is the rest of the amount that another began.
func (r *reading) continues(earlier, later term, after string) bool {
	if later.amount.Cmp(timesTen(big.NewRat(1, 1), earlier.power)) >= 0 {
		return false
	}
	if later.power > 0 {
		return true
	}
	// Only Japanese and Korean end an amount in bare digits. In Chinese, 3万5 is 35,000.
	isShortened := later.amount.Cmp(big.NewRat(10, 1)) < 0 && !strings.ContainsAny(after, "円원")
	return strings.ContainsAny(r.text, "百千万萬億亿兆백천만억") && !isShortened
}

func withExponent(amount *big.Rat, written string) (*big.Rat, error) {
	const largest = 308 // of a float, which is what most readers of JSON make of it
	power, err := strconv.Atoi(written)
	if err != nil || max(power, -power) > largest {
		return nil, errSmall
	}
	return timesTen(amount, power), nil
}

func timesTen(amount *big.Rat, power int) *big.Rat {
	factor := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(power, -power))), nil))
	if power < 0 {
		factor.Inv(factor)
	}
	return amount.Mul(amount, factor)
}
