const typed = (parts) => parts.map(({ type, value }) => `${type}=${value}`).join("|");
const noon = new Date(Date.UTC(2021, 6, 9, 12, 5, 7));

// Methods of the language.
assertEquals(noon.toLocaleString("en-US", { timeZone: "Asia/Tokyo", hour12: false }), "7/9/2021, 21:05:07");
assertEquals([1234.5, 10n ** 6n].toLocaleString("de"), "1.234,5,1.000.000");
assertEquals("a2".localeCompare("a10", "en", { numeric: true }), -1);
assertEquals("a".localeCompare("Á", "en", { sensitivity: "base" }), 0);
assertEquals(["z", "ä"].sort(new Intl.Collator("sv").compare).join(""), "zä");
assertEquals("i\ud800i".toLocaleUpperCase("tr"), "İ\ud800İ");
assert(/^\w{3} Jul \d\d 2021 .* \(.+\)$/.test(noon.toString()));
assertEquals(Date.parse(noon.toString()), +noon);
assertThrows(RangeError, () => (1).toLocaleString("en_US"));
assertThrows(RangeError, () => noon.toLocaleString("en", { timeZone: "Mars/Olympus" }));

// Numbers keep all their digits, and round as they are asked to.
const format = (value, options) => new Intl.NumberFormat("en", options).format(value);
assertEquals(format("12345678901234567890.125", { maximumFractionDigits: 2, roundingMode: "halfEven" }), "12,345,678,901,234,567,890.12");
assertEquals(format(1.03, { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingIncrement: 5 }), "1.05");
assertEquals(format(999_999, { notation: "compact" }), "1M");
assertThrows(RangeError, () => format(`0.${"1".repeat(10_000)}`));
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD", currencySign: "accounting" });
assertEquals(typed(dollars.formatToParts(-1e3)), "literal=(|currency=$|integer=1|group=,|integer=000|decimal=.|fraction=00|literal=)");
assertEquals(dollars.formatRange(3, 5), "$3.00 – $5.00");

// Dates.
const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });
assertEquals(dates.formatRange(noon, +noon + 2 * 864e5), "Jul 9\u2009–\u200911, 2021");
assertEquals(dates.format(Temporal.PlainDate.from("2024-02-29")), "Feb 29, 2024");
assertEquals(noon.toLocaleDateString("ja-u-ca-japanese", { dateStyle: "long", timeZone: "UTC" }), "令和3年7月9日");

// The rest.
assertEquals(new Intl.DurationFormat("en", { style: "digital" }).format({ days: 1, seconds: 5, milliseconds: 20 }), "1 day, 0:00:05.02");
assertEquals(new Intl.DisplayNames("fr", { type: "region" }).of("de"), "Allemagne");
assertEquals(new Intl.DisplayNames("is", { type: "language" }).of("de"), "þýska");
assertEquals(new Intl.Locale("iw-u-ca-islamicc").maximize().toString(), "he-Hebr-IL-u-ca-islamic-civil");
assertEquals(new Intl.ListFormat("en").format(["\ud800", "\0", "c", "d", "e"]), "\ud800, \0, c, d, and e");
const segments = (text, granularity) => Array.from(new Intl.Segmenter("en", { granularity }).segment(text), (found) => found.segment);
assertEquals(segments("🇩🇪🇫🇷e\u0301", "grapheme").length, 3);
assertEquals(segments(`${"a".repeat(500)} can't`, "word").map((word) => word.length).join(), "500,1,5");

// An object outlives its formatter's place in the cache.
for (let digits = 0; digits < 70; digits++) format(1, { maximumFractionDigits: digits });
assertEquals(dollars.format(2), "$2.00");
