//! Cron schedules in the dialect that KubeRay reads (robfig/cron 3), and the names of time zones.

use jiff::tz::TimeZoneDatabase;
use jiff::{SignedDuration, Timestamp, Zoned};

use super::duration::{self, InvalidDuration};
use crate::model::wording::{closest, pick_one, quoted};

const DESCRIPTORS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];
/// The schedule that each of the descriptors stands for.
const DESCRIBED: [&str; 7] =
    ["0 0 1 1 *", "0 0 1 1 *", "0 0 1 * *", "0 0 * * 0", "0 0 * * *", "0 0 * * *", "0 * * * *"];
/// How many days are searched for the next tick. KubeRay gives up on a schedule that has none within five years.
const SEARCHED_DAYS: usize = 5 * 366;

/// One of a schedule's five fields.
#[derive(Debug, PartialEq, Eq)]
pub struct Column {
    name: &'static str,
    first: i64,
    last: i64,
    /// The names of the values from `first` on.
    names: &'static [&'static str],
}

static COLUMNS: [Column; 5] = [
    Column { name: "minute", first: 0, last: 59, names: &[] },
    Column { name: "hour", first: 0, last: 23, names: &[] },
    Column { name: "day of the month", first: 1, last: 31, names: &[] },
    Column {
        name: "month",
        first: 1,
        last: 12,
        names: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
    },
    Column { name: "weekday", first: 0, last: 6, names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] },
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidSchedule<'a> {
    #[error("{} is no named schedule", quoted(.0))]
    Descriptor(&'a str),
    #[error("the interval is no duration ({0})")]
    Interval(InvalidDuration),
    #[error("the schedule needs 5 fields and has {0}")]
    FieldCount(usize),
    #[error("{} is no {}", quoted(.1), .0.name)]
    Value(&'static Column, &'a str),
    #[error("the range {} runs backwards", quoted(.0))]
    Backwards(&'a str),
    #[error("the step {} is no whole number above 0", quoted(.0))]
    Step(&'a str),
}

impl InvalidSchedule<'_> {
    /// What to write instead.
    pub fn advice(&self) -> String {
        match self {
            Self::Descriptor(word) => pick_one(word, DESCRIPTORS.into_iter().chain(["@every 1h"])),
            Self::Interval(_) => "write it as in \"@every 1h30m\"".to_owned(),
            Self::FieldCount(_) => "write minute, hour, day, month and weekday, as in \"0 3 * * *\"".to_owned(),
            Self::Value(Column { first, last, names: [earliest, .., latest], .. }, _) => {
                format!("use {first} to {last}, or {earliest} to {latest}")
            }
            Self::Value(Column { first, last, .. }, _) => format!("use {first} to {last}"),
            Self::Backwards(_) => "put the lower value first, or list two ranges as in \"22-23,0-2\"".to_owned(),
            Self::Step(_) => "write it as in \"*/5\"".to_owned(),
        }
    }
}

/// Checks a schedule that has no time zone prefix.
pub fn check(schedule: &str) -> Result<(), InvalidSchedule<'_>> {
    if let Some(interval) = schedule.strip_prefix("@every ") {
        return duration::nanoseconds(interval).map(drop).map_err(InvalidSchedule::Interval);
    }
    if schedule.starts_with('@') {
        return if DESCRIPTORS.contains(&schedule) { Ok(()) } else { Err(InvalidSchedule::Descriptor(schedule)) };
    }
    let count = schedule.split_whitespace().count();
    if count != COLUMNS.len() {
        return Err(InvalidSchedule::FieldCount(count));
    }
    COLUMNS.iter().zip(schedule.split_whitespace()).try_for_each(|(column, field)| {
        field.split(',').filter(|item| !item.is_empty()).try_for_each(|item| column.check_item(item))
    })
}

/// The first tick of `schedule` after `last`, in the time zone of `last`. `None` if it is invalid or has no such tick.
pub fn next(schedule: &str, last: &Zoned) -> Option<Timestamp> {
    check(schedule).ok()?;
    if let Some(interval) = schedule.strip_prefix("@every ") {
        let seconds = duration::nanoseconds(interval).ok()? / 1_000_000_000;
        return last.timestamp().checked_add(SignedDuration::from_secs(seconds.max(1))).ok();
    }
    let schedule = DESCRIPTORS.iter().position(|name| *name == schedule).map_or(schedule, |index| DESCRIBED[index]);
    let fields: Vec<_> = schedule.split_whitespace().collect();
    let [minutes, hours, days, months, weekdays] = std::array::from_fn(|index| COLUMNS[index].values(fields[index]));
    // If both the day of the month and the weekday are restricted, either may match.
    let needs_both =
        [fields[2], fields[4]].iter().any(|field| field.split(',').any(|it| matches!(it, "*" | "?" | "*/1")));
    for date in last.date().series(jiff::Span::new().days(1)).take(SEARCHED_DAYS) {
        let is_day = days.contains(&date.day());
        let is_weekday = weekdays.contains(&date.weekday().to_sunday_zero_offset());
        let is_due = if needs_both { is_day && is_weekday } else { is_day || is_weekday };
        if !is_due || !months.contains(&date.month()) {
            continue;
        }
        let times = hours.iter().flat_map(|&hour| minutes.iter().map(move |&minute| date.at(hour, minute, 0, 0)));
        // A time that the change to summer time skips has no tick.
        let ticks =
            times.filter_map(|time| time.to_zoned(last.time_zone().clone()).ok().filter(|it| it.datetime() == time));
        if let Some(tick) = ticks.map(|tick| tick.timestamp()).find(|tick| *tick > last.timestamp()) {
            return Some(tick);
        }
    }
    None
}

impl Column {
    /// The values that a valid `field` stands for, in order.
    fn values(&'static self, field: &str) -> Vec<i8> {
        let covers = |item: &str, value: i64| {
            let (range, step) =
                item.split_once('/').map_or((item, None), |(range, step)| (range, step.parse::<i64>().ok()));
            let (from, to) = range.split_once('-').unwrap_or((range, if step.is_some() { "*" } else { range }));
            let first = self.value(from).unwrap_or(self.first);
            let last = if matches!(from, "*" | "?") { self.last } else { self.value(to).unwrap_or(self.last) };
            (first..=last).contains(&value) && (value - first) % step.unwrap_or(1) == 0
        };
        let items = || field.split(',').filter(|item| !item.is_empty());
        (self.first..=self.last).filter(|&value| items().any(|item| covers(item, value))).map(|it| it as i8).collect()
    }

    fn check_item<'a>(&'static self, item: &'a str) -> Result<(), InvalidSchedule<'a>> {
        let (range, step) = item.split_once('/').unwrap_or((item, "1"));
        let (from, to) = range.split_once('-').unwrap_or((range, range));
        if !matches!(from, "*" | "?") && self.value(from)? > self.value(to)? {
            return Err(InvalidSchedule::Backwards(range));
        }
        if step.parse::<i64>().is_ok_and(|step| step > 0) { Ok(()) } else { Err(InvalidSchedule::Step(step)) }
    }

    fn value<'a>(&'static self, word: &'a str) -> Result<i64, InvalidSchedule<'a>> {
        let named = || (self.first..).zip(self.names).find(|(_, name)| name.eq_ignore_ascii_case(word));
        let value = word.parse().ok().or_else(|| Some(named()?.0));
        value
            .filter(|value| (self.first..=self.last).contains(value) && !word.starts_with('-'))
            .ok_or(InvalidSchedule::Value(self, word))
    }
}

/// The zone and the rest of a schedule that starts with `TZ=zone ` or `CRON_TZ=zone `.
pub fn split_zone(schedule: &str) -> Option<(&str, &str)> {
    let (zone, rest) = schedule.strip_prefix("TZ=").or_else(|| schedule.strip_prefix("CRON_TZ="))?.split_once(' ')?;
    Some((zone, rest.trim()))
}

/// Whether Go on Linux finds this time zone. Go's lookup is case-sensitive, unlike jiff's.
pub fn is_time_zone(name: &str) -> bool {
    matches!(name, "UTC" | "Local")
        || TimeZoneDatabase::bundled().get(name).is_ok_and(|zone| zone.iana_name() == Some(name))
}

/// The zone that `name` is most likely meant to be: `Europe/Paris` for `europe/paris`, `Europe/Pairs` or `Paris`.
pub fn nearest_time_zone(name: &str) -> Option<String> {
    let zones: Vec<String> = TimeZoneDatabase::bundled().available().map(|zone| zone.to_string()).collect();
    let zones = || zones.iter().map(String::as_str);
    let name = name.replace(' ', "_");
    let is_its_city = |zone: &&str| zone.rsplit('/').next().is_some_and(|city| city.eq_ignore_ascii_case(&name));
    // Correct only full names: abbreviations such as PST and EST differ by one letter, but by several hours.
    let similar = zones().filter(|zone| zone.contains('/') && zone.len().abs_diff(name.len()) <= 2);
    let same = zones().find(|zone| zone.eq_ignore_ascii_case(&name));
    same.or_else(|| zones().find(is_its_city)).or_else(|| closest(&name, similar)).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oddities_of_the_dialect_pass() {
        for schedule in [
            "*/5 0-23/2 ? JAN-dec Sun,6",
            " +5\t007 1/2 , *-x/3 ",
            "@midnight",
            "@every -1.5h",
            "@every 0",
            "0 0 30 2 *",
        ] {
            assert_eq!(check(schedule), Ok(()), "{schedule}");
        }
    }

    #[test]
    fn the_next_tick_is_found() {
        // A Saturday.
        let last: Zoned = "2027-01-02T07:41:00+01:00[Europe/Paris]".parse().unwrap();
        for (schedule, expected) in [
            ("* * * * *", Some("2027-01-02T06:42:00Z")),
            ("10/20 * * * *", Some("2027-01-02T06:50:00Z")),
            ("0 3 * * mon", Some("2027-01-04T02:00:00Z")),
            ("0 3 3 * mon", Some("2027-01-03T02:00:00Z")),
            ("30 2 28 3 *", Some("2028-03-28T00:30:00Z")),
            ("@monthly", Some("2027-01-31T23:00:00Z")),
            ("@every 90s", Some("2027-01-02T06:42:30Z")),
            ("0 0 30 2 *", None),
            ("* * *", None),
        ] {
            assert_eq!(next(schedule, &last).map(|tick| tick.to_string()).as_deref(), expected, "{schedule}");
        }
    }

    #[test]
    fn each_fault_is_named() {
        for (schedule, expected) in [
            ("", "the schedule needs 5 fields and has 0"),
            (" @daily", "the schedule needs 5 fields and has 1"),
            ("@daily ", "\"@daily \" is no named schedule"),
            ("@every", "\"@every\" is no named schedule"),
            ("@every  1h", "the interval is no duration (a number is missing)"),
            ("0 0 * * 7", "\"7\" is no weekday"),
            ("0 0 0 * *", "\"0\" is no day of the month"),
            ("0 0 L * *", "\"L\" is no day of the month"),
            ("0 0 * mon *", "\"mon\" is no month"),
            ("1-* * * * *", "\"*\" is no minute"),
            ("0--0 * * * *", "\"-0\" is no minute"),
            ("1-2-3 * * * *", "\"2-3\" is no minute"),
            ("0 0 * * sat-sun", "the range \"sat-sun\" runs backwards"),
            ("*/ * * * *", "the step \"\" is no whole number above 0"),
            ("*/2/3 * * * *", "the step \"2/3\" is no whole number above 0"),
        ] {
            assert_eq!(check(schedule).map_err(|error| error.to_string()), Err(expected.to_owned()), "{schedule}");
        }
    }

    #[test]
    fn zones_are_case_sensitive() {
        for zone in ["UTC", "Local", "Etc/UTC", "Etc/GMT+5", "US/Pacific", "Asia/Calcutta", "CET"] {
            assert!(is_time_zone(zone), "{zone}");
        }
        for zone in ["", "utc", "local", "europe/paris", "Etc/Unknown", "PST", "+02:00", "../UTC"] {
            assert!(!is_time_zone(zone), "{zone}");
        }
    }

    #[test]
    fn a_near_zone_is_offered() {
        for name in ["america/new_york", "America/New York", "New York", "America/NewYork"] {
            assert_eq!(nearest_time_zone(name).as_deref(), Some("America/New_York"), "{name}");
        }
        assert_eq!(nearest_time_zone("PST"), None);
    }
}
