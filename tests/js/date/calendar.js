// Fields and time values agree across leap years, the epoch and both ends of the range.
assertEquals(Date.UTC(2000, 1, 29, 12, 30, 15, 250), 951827415250);
assertEquals(new Date(-1).toISOString(), "1969-12-31T23:59:59.999Z");
assertEquals(new Date(Date.UTC(1900, 1, 29)).toUTCString(), "Thu, 01 Mar 1900 00:00:00 GMT");
assertEquals(new Date(8.64e15).toISOString(), "+275760-09-13T00:00:00.000Z");
assertEquals(new Date(-8.64e15).toISOString(), "-271821-04-20T00:00:00.000Z");
assert(Number.isNaN(new Date(8.64e15 + 1).getTime()));
assertThrows(RangeError, () => new Date(NaN).toISOString());

// Fields out of range carry over.
const date = new Date(Date.UTC(2021, 0, 31));
date.setUTCMonth(-11, 30);
assertEquals(date.toJSON(), "2020-03-01T00:00:00.000Z");

// Only setting the year revives an invalid date.
const invalid = new Date(NaN);
assert(Number.isNaN(invalid.setUTCHours(1)));
assertEquals(invalid.setUTCFullYear(1971), 365 * 86400000);

// Local fields read back as they were written, in any zone.
const local = new Date(2021, 6, 4, 15, 45);
assertEquals([local.getFullYear(), local.getMonth(), local.getDate(), local.getHours()].join(), "2021,6,4,15");
assertEquals(local.toLocaleString("en-US"), "7/4/2021, 3:45:00 PM");
