//! `Intl` and `Temporal` as a host sees them.

use ferrite_js::{Engine, Error, Host, Image};

struct Swiss;

impl Host for Swiss {
    fn locale(&self) -> Option<&str> {
        Some("de-CH")
    }

    fn time_zone_name(&self) -> Option<&str> {
        Some("europe/zurich")
    }

    fn time_zone_offset_ms(&self, _utc_ms: f64) -> f64 {
        3_600_000.0
    }
}

struct OffsetOnly;

impl Host for OffsetOnly {
    fn time_zone_offset_ms(&self, _utc_ms: f64) -> f64 {
        -9_000_000.0
    }
}

const DEFAULTS: &str =
    "`${Temporal.Now.timeZoneId()} ${new Date(0).toLocaleString()} ${new Date(0).toTimeString()}`";

#[test]
fn the_defaults_are_the_hosts() {
    let text: String = Engine::builder().host(Swiss).build().unwrap().eval(DEFAULTS).unwrap();
    assert_eq!(text, "Europe/Zurich 1.1.1970, 01:00:00 01:00:00 GMT+0100 (Mitteleuropäische Normalzeit)");
    let text: String = Engine::builder().build().unwrap().eval(DEFAULTS).unwrap();
    assert_eq!(text, "UTC 1/1/1970, 12:00:00 AM 00:00:00 GMT+0000 (Coordinated Universal Time)");
}

#[test]
fn a_hosts_own_offset_hides_the_systems_zone() {
    let engine = &mut ferrite_js::builder().host(OffsetOnly).build().unwrap();
    let script = "Temporal.Now.timeZoneId() + new Date(0).toLocaleString('en-GB')";
    assert_eq!(engine.eval::<String>(script).unwrap(), "-02:3031/12/1969, 21:30:00");
}

#[test]
fn objects_survive_an_image() {
    let setup =
        "const { format } = new Intl.NumberFormat('pl', { style: 'unit', unit: 'day', unitDisplay: 'long' });
        const meeting = Temporal.ZonedDateTime.from('2024-03-30T12:00[Europe/Paris][u-ca=hebrew]');
        const words = new Intl.Segmenter('en', { granularity: 'word' }).segment('one two')[Symbol.iterator]();
        const early = (1234.5).toLocaleString();
        words.next(), words.next()";
    let probe = "[format(1), meeting.add({ days: 1 }), words.next().value.segment, early, (0.5).toLocaleString('de')].join('|')";
    let file = Engine::builder().host(Swiss).build().unwrap().preinitialize(&[setup.into()]).unwrap().file;
    // SAFETY: this build has just made the file.
    let adopted = unsafe { Image::adopt(file.clone()) }.unwrap();
    assert!(adopted.has_heap());
    for image in [adopted, Image::open(file).unwrap()] {
        let text: String = Engine::builder().build_from(&image).unwrap().eval(probe).unwrap();
        assert_eq!(text, "1 dzień|2024-03-31T12:00:00+02:00[Europe/Paris][u-ca=hebrew]|two|1,234.5|0,5");
    }
}

/// Its source is `var text = [(1234.5).toLocaleString("en_US"), new Date(0).toTimeString(), typeof Intl].join(" ")`.
#[test]
fn an_image_from_before_locales_opens_as_it_was() {
    let image = Image::open(&include_bytes!("fixtures/ignored-locale.image")[..]).unwrap();
    let engine = &mut Engine::builder().web_globals(true).build_from(&image).unwrap();
    assert_eq!(engine.eval::<String>("text").unwrap(), "1234.5 00:00:00 GMT+0000 undefined");
    assert_eq!(engine.eval::<String>("Intl.NumberFormat().format(1234.5)").unwrap(), "1,234.5");
}

#[test]
fn fuel_does_not_depend_on_the_cache() {
    let engine = &mut Engine::builder().build().unwrap();
    engine.run("function show(locale) { return (1).toLocaleString(locale) } show('en')").unwrap();
    let mut fuel_for = |script| {
        engine.set_fuel(Some(1_000_000));
        engine.run(script).unwrap();
        engine.fuel()
    };
    assert_eq!(fuel_for("show('de')"), fuel_for("show('de')"));
}

#[test]
fn comparing_long_strings_counts_against_the_memory_limit() {
    let engine = &mut Engine::builder().memory_limit(4 << 20).build().unwrap();
    engine.run("const long = 'a'.repeat(100_000)").unwrap();
    assert_eq!(engine.eval("(long + 'b').localeCompare(long + 'B')"), Ok(-1));
    assert_eq!(engine.eval("('b' + long).localeCompare(long)"), Ok(1));
    assert_eq!(engine.run("long.localeCompare(long.toUpperCase())").map(drop), Err(Error::OutOfMemory));
}
