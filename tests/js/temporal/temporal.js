const { Duration, Instant, PlainDate, PlainTime, ZonedDateTime } = Temporal;

assertEquals(PlainDate.from("2024-01-31").add({ months: 1 }).toString(), "2024-02-29");
assertThrows(RangeError, () => PlainDate.from({ year: 2023, month: 2, day: 29 }, { overflow: "reject" }));
assertEquals(PlainTime.from({ hour: -1, minute: 300 }).toString(), "00:59:00");
assertEquals(new Date(-1).toTemporalInstant().epochNanoseconds, -1_000_000n);
assertEquals(Duration.from("PT36H").round({ largestUnit: "day" }).toJSON(), "P1DT12H");
assertEquals(PlainDate.from("2024-03-25").withCalendar("hebrew").monthCode, "M06");
assertThrows(RangeError, () => Instant.from("0".repeat(5000)));

// The clocks go forward at two, and back at three.
const paris = (text, options) => ZonedDateTime.from(`${text}[Europe/Paris]`, options);
assertEquals(paris("2024-03-31T02:30").toString(), "2024-03-31T03:30:00+02:00[Europe/Paris]");
assertEquals(paris("2024-10-27T02:30", { disambiguation: "later" }).offset, "+01:00");
assertEquals(paris("2024-10-27T12:00").hoursInDay, 25);

// The rules for summer go on to the end of time, and those that have ended do not come back.
assertEquals(paris("+200024-01-01T00:00").getTimeZoneTransition("next").toPlainDate().toString(), "+200024-03-31");
assertEquals(paris("+200024-01-01T00:00").withTimeZone("Asia/Tokyo").getTimeZoneTransition("previous").year, 1951);

// A count that would take minutes is refused.
const [first, last] = ["-200000-01-01", "+200000-01-01"].map((text) => PlainDate.from(text).withCalendar("chinese"));
assertThrows(RangeError, () => first.until(last, { largestUnit: "month" }));
assertThrows(RangeError, () => first.add({ days: 1e8 }));
assertEquals(first.until(last).days, 146_097_000);
