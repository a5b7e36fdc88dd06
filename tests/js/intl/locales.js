// Common formats in twelve locales. Each expected text is what node 26 gives.
const date = new Date(Date.UTC(2021, 6, 9, 3, 5, 7));
const number = (value, options) => (locale) => value.toLocaleString(locale, options);
const moment = (options) => (locale) => date.toLocaleString(locale, { timeZone: "Europe/Paris", ...options });
const formats = [
  number(-1234567.891),
  number(0.256, { style: "percent" }),
  number(1234.5, { style: "currency", currency: "EUR" }),
  number(-1234.5, { style: "currency", currency: "USD" }),
  number(2e6, { notation: "compact", compactDisplay: "long" }),
  number(5, { style: "unit", unit: "kilogram", unitDisplay: "long" }),
  moment({}),
  moment({ dateStyle: "full" }),
  moment({ dateStyle: "short", timeStyle: "short" }),
  moment({ year: "numeric", month: "short", day: "numeric" }),
  (locale) => new Intl.RelativeTimeFormat(locale).format(-3, "hour"),
  (locale) => new Intl.ListFormat(locale).format(["a", "b", "i"]),
  (locale) => [0, 1, 2, 5, 1.5].map(Intl.PluralRules.prototype.select, new Intl.PluralRules(locale)).join(),
];
const expected = {
  "en-US": [
    "-1,234,567.891", "26%", "€1,234.50", "-$1,234.50", "2 million", "5 kilograms", "7/9/2021, 5:05:07 AM",
    "Friday, July 9, 2021", "7/9/21, 5:05 AM", "Jul 9, 2021", "3 hours ago", "a, b, and i",
    "other,one,other,other,other",
  ],
  "en-GB": [
    "-1,234,567.891", "26%", "€1,234.50", "-US$1,234.50", "2 million", "5 kilograms", "09/07/2021, 05:05:07",
    "Friday, 9 July 2021", "09/07/2021, 05:05", "9 Jul 2021", "3 hours ago", "a, b and i",
    "other,one,other,other,other",
  ],
  "de": [
    "-1.234.567,891", "26\u00a0%", "1.234,50\u00a0€", "-1.234,50\u00a0$", "2 Millionen", "5 Kilogramm",
    "9.7.2021, 05:05:07", "Freitag, 9. Juli 2021", "09.07.21, 05:05", "9. Juli 2021", "vor 3 Stunden",
    "a, b und i", "other,one,other,other,other",
  ],
  "fr": [
    "-1\u202f234\u202f567,891", "26\u00a0%", "1\u202f234,50\u00a0€", "-1\u202f234,50\u00a0$US", "2 millions",
    "5\u00a0kilogrammes", "09/07/2021 05:05:07", "vendredi 9 juillet 2021", "09/07/2021 05:05",
    "9 juil. 2021", "il y a 3 heures", "a, b et i", "one,one,other,other,one",
  ],
  "es": [
    "-1.234.567,891", "26\u00a0%", "1234,50\u00a0€", "-1234,50\u00a0US$", "2 millones", "5 kilogramos",
    "9/7/2021, 5:05:07", "viernes, 9 de julio de 2021", "9/7/21, 5:05", "9 jul 2021", "hace 3 horas",
    "a, b e i", "other,one,other,other,other",
  ],
  "pt-BR": [
    "-1.234.567,891", "26%", "€\u00a01.234,50", "-US$\u00a01.234,50", "2 milhões", "5 quilogramas",
    "09/07/2021, 05:05:07", "sexta-feira, 9 de julho de 2021", "09/07/2021, 05:05", "9 de jul. de 2021",
    "há 3 horas", "a, b e i", "one,one,other,other,one",
  ],
  "pl": [
    "-1\u00a0234\u00a0567,891", "26%", "1234,50\u00a0€", "-1234,50\u00a0USD", "2 miliony", "5 kilogramów",
    "9.07.2021, 05:05:07", "piątek, 9 lipca 2021", "9.07.2021, 05:05", "9 lip 2021", "3 godziny temu",
    "a, b i i", "many,one,few,many,other",
  ],
  "ru": [
    "-1\u00a0234\u00a0567,891", "26\u00a0%", "1\u00a0234,50\u00a0€", "-1\u00a0234,50\u00a0$", "2 миллиона",
    "5 килограмм", "09.07.2021, 05:05:07", "пятница, 9 июля 2021 г.", "09.07.2021, 05:05", "9 июл. 2021 г.",
    "3 часа назад", "a, b и i", "many,one,few,many,other",
  ],
  "ja": [
    "-1,234,567.891", "26%", "€1,234.50", "-$1,234.50", "200万", "5 キログラム", "2021/7/9 5:05:07", "2021年7月9日金曜日",
    "2021/07/09 5:05", "2021年7月9日", "3 時間前", "a、b、i", "other,other,other,other,other",
  ],
  "zh": [
    "-1,234,567.891", "26%", "€1,234.50", "-US$1,234.50", "200万", "5千克", "2021/7/9 05:05:07", "2021年7月9日星期五",
    "2021/7/9 05:05", "2021年7月9日", "3小时前", "a、b和i", "other,other,other,other,other",
  ],
  "ar-EG": [
    "\u061c-١٬٢٣٤٬٥٦٧٫٨٩١", "٢٦٪\u061c", "\u200f١٬٢٣٤٫٥٠\u00a0€", "\u061c-\u200f١٬٢٣٤٫٥٠\u00a0US$", "٢ مليون",
    "٥ كيلوغرام", "٩\u200f/٧\u200f/٢٠٢١، ٥:٠٥:٠٧ ص", "الجمعة، ٩ يوليو ٢٠٢١", "٩\u200f/٧\u200f/٢٠٢١، ٥:٠٥ ص",
    "٩ يوليو ٢٠٢١", "قبل ٣ ساعات", "a وb وi", "zero,one,two,few,other",
  ],
  "hi": [
    "-12,34,567.891", "26%", "€1,234.50", "-$1,234.50", "20 लाख", "5 किलोग्राम", "9/7/2021, 5:05:07 am",
    "शुक्रवार, 9 जुलाई 2021", "9/7/21, 5:05 am", "9 जुल॰ 2021", "3 घंटे पहले", "a, b, और i",
    "one,one,other,other,other",
  ],
};

for (const [locale, texts] of Object.entries(expected)) {
  formats.forEach((format, index) => assertEquals(format(locale), texts[index]));
}
