//! The ids of runs and sweeps. They are made of the time, and sort in the order they were made.

use std::time::{Duration, SystemTime};

/// When a run or a sweep started, and the id that it gets from that.
pub(super) struct Dating {
    /// Such as `20260102-030405-678901`.
    pub id: String,
    /// RFC 3339, in UTC.
    pub started: String,
}

impl Dating {
    pub(super) fn of(time: SystemTime) -> Self {
        // A board's clock may be set to any time, and only these can be formatted.
        let end_of_9999 = SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_799);
        let time = time.clamp(SystemTime::UNIX_EPOCH, end_of_9999);
        let started = humantime::format_rfc3339_micros(time).to_string();

        let digits: String = started.chars().filter(char::is_ascii_digit).collect();
        let (date, rest) = digits.split_at("YYYYMMDD".len());
        let (time_of_day, microseconds) = rest.split_at("hhmmss".len());
        let id = format!("{date}-{time_of_day}-{microseconds}");
        Self { id, started }
    }
}

/// The id that a run begun now would get.
pub(crate) fn id_for_now() -> String {
    Dating::of(SystemTime::now()).id
}

/// The time that `id` is made of. `None` for any other text.
pub(super) fn time_of(id: &str) -> Option<SystemTime> {
    let [date, time, microseconds] = id.split('-').collect::<Vec<_>>()[..] else {
        return None;
    };
    if !id.is_ascii() || [date.len(), time.len(), microseconds.len()] != [8, 6, 6] {
        return None;
    }
    let date = [&date[..4], &date[4..6], &date[6..]].join("-");
    let time = [&time[..2], &time[2..4], &time[4..]].join(":");
    humantime::parse_rfc3339(&format!("{date}T{time}.{microseconds}Z")).ok()
}

/// The time of the last of `names` that is an id.
pub(super) fn newest<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<SystemTime> {
    let mut names: Vec<&str> = names.into_iter().collect();
    names.sort_unstable();
    names.into_iter().rev().find_map(time_of)
}

/// The time for a new id: `now`, unless the clock has gone back since the `newest` id was made, as
/// that of a board without a battery does.
pub(super) fn time_for_id(now: SystemTime, newest: Option<SystemTime>) -> SystemTime {
    match newest {
        // The step is random, since targets that work side by side all start from the same id.
        Some(newest) if now <= newest => newest + Duration::from_micros(fastrand::u64(1..100_000)),
        _ => now,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_the_digits_of_the_start() {
        let started = "2026-01-02T03:04:05.678901Z";
        let time = humantime::parse_rfc3339(started).unwrap();
        let dating = Dating::of(time);

        assert_eq!(dating.started, started);
        assert_eq!(dating.id, "20260102-030405-678901");
        assert_eq!(time_of(&dating.id), Some(time));
    }

    #[test]
    fn a_new_id_sorts_after_one_from_the_future() {
        let future = "29990101-000000-000000";
        let newest = newest(["sweeps", future, "99999999-999999-999999", "é"]);
        let id = Dating::of(time_for_id(SystemTime::now(), newest)).id;
        assert!(id.as_str() > future && id.starts_with("29990101-000000-"));
    }
}
