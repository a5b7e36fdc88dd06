const instant = Date.UTC(2021, 2, 7, 16, 5);
for (const text of [
  "2021-03-07T16:05Z",
  "2021-03-07T17:35:00.0004+01:30",
  "2021-03-07T11:05:00-0500",
  "2021-03-07 16:05:00Z",
  "2021-03-07 18:05:00 +02:00",
  "Sun, 07 Mar 2021 16:05:00 GMT",
  "Sun Mar 07 2021 17:05:00 GMT+0100 (Central European Standard Time)",
  "Sunday, March 7, 2021 8:05 AM PST",
  "Sun Mar 7 16:05:00 +0000 2021",
  "7-Mar-21 16:05 UTC",
  "\ufeff 2021/3/7 4:05 pm utc\r\n",
]) {
  assertEquals(Date.parse(text), instant);
}

// With no zone a date is local, except in the standard date-only form.
const midnight = new Date(2021, 2, 7).getTime();
for (const text of ["2021-03-07T00:00", "3/7/2021", "2021-3-7", "March 7, 2021", "7 Mar 2021 12:00 AM"]) {
  assertEquals(Date.parse(text), midnight);
}
assertEquals(Date.parse("2021-03-07"), Date.UTC(2021, 2, 7));

for (const text of ["", "soon", "2021-13-01", "2021-03-07T25:00Z", "13/13/2021", "Mar 7 2021 soon", "1 2 3 4", "v1"]) {
  assert(Number.isNaN(Date.parse(text)));
}

for (const time of [0, instant, -62198755200000, 8.64e15]) {
  assertEquals(Date.parse(new Date(time).toUTCString()), time);
  assertEquals(Date.parse(new Date(time).toISOString()), time);
}
