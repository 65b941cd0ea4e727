package word

import (
	"strconv"
	"strings"
)

// alphabets are the formats that count through a row of characters.
var alphabets = [...]struct{ format, letters string }{
	{"lowerLetter", "abcdefghijklmnopqrstuvwxyz"},
	{"upperLetter", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
	{"russianLower", "абвгдежзиклмнопрстуфхцчшщыэюя"},
	{"russianUpper", "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ"},
	{"decimalEnclosedCircle", "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"},
	{"decimalEnclosedCircleChinese", "①②③④⑤⑥⑦⑧⑨⑩"},
	{"decimalEnclosedParen", "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇"},
	{"ideographTraditional", "甲乙丙丁戊己庚辛壬癸"},
	{"ideographZodiac", "子丑寅卯辰巳午未申酉戌亥"},
	{"aiueo", "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉ"},
	{"aiueoFullWidth", "アイウエオカキクケコサシスセソタチツテトナニヌネノ"},
	{"iroha", "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑ"},
	{"irohaFullWidth", "イロハニホヘトチリヌルヲワカヨタレソツネナラム"},
	{"ganada", "가나다라마바사아자차카타파하"},
	{"chosung", "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"},
	{"hebrew2", "אבגדהוזחטיכלמנסעפצקרשת"},
	{"arabicAlpha", "أبتثجحخدذرزسشصضطظعغفقكلمنهوي"},
}

// spellNumber writes a number in a w:numFmt. What it does not know, it writes in digits.
func spellNumber(n int, format string) string {
	digits := strconv.Itoa(n)
	switch format {
	case "none", "bullet":
		return ""
	case "decimalZero":
		return strings.Repeat("0", max(2-len(digits), 0)) + digits
	case "decimalFullWidth", "decimalFullWidth2":
		return strings.Map(func(r rune) rune { return r - '0' + '０' }, digits)
	case "ordinal":
		return digits + ordinalSuffix(n)
	case "upperRoman":
		return roman(n)
	case "lowerRoman":
		return strings.ToLower(roman(n))
	case "chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting", "taiwaneseCountingThousand":
		return chinese(n)
	}
	for _, a := range alphabets {
		if a.format != format {
			continue
		}
		const mostRepeats = 30
		letters := []rune(a.letters)
		// Letters go on as "aa", "bb".
		if repeats := (n-1)/len(letters) + 1; n > 0 && (repeats == 1 || repeats <= mostRepeats && strings.HasSuffix(format, "Letter")) {
			return strings.Repeat(string(letters[(n-1)%len(letters)]), repeats)
		}
	}
	return digits
}

func ordinalSuffix(n int) string {
	if last := n % 10; 1 <= last && last <= 3 && n/10%10 != 1 {
		return [...]string{"st", "nd", "rd"}[last-1]
	}
	return "th"
}

func roman(n int) string {
	if n < 1 || n >= 4000 {
		return strconv.Itoa(n)
	}
	numerals := [...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"}
	var out strings.Builder
	for i, value := range [...]int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		out.WriteString(strings.Repeat(numerals[i], n/value))
		n %= value
	}
	return out.String()
}

func chinese(n int) string {
	if n >= 1000 {
		return strconv.Itoa(n)
	}
	digit := func(d int) string { return string([]rune("〇一二三四五六七八九")[d]) }
	hundreds, tens, ones := n/100, n/10%10, n%10
	var out string
	if hundreds > 0 {
		out = digit(hundreds) + "百"
	}
	switch {
	case tens == 1 && hundreds == 0:
		out += "十"
	case tens > 0:
		out += digit(tens) + "十"
	case hundreds > 0 && ones > 0:
		out += "零"
	}
	if ones > 0 || n == 0 {
		out += digit(ones)
	}
	return out
}
