//! Times in UTC, as servers write them: `2013-05-24T00:00:00Z`.

const DAY: u64 = 24 * 60 * 60;
const END_OF_9999: u64 = 253_402_300_799;

fn month_lengths(year: u64) -> [u64; 12] {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
}

/// Each month since 1970: its year, its number and its length.
fn months() -> impl Iterator<Item = (u64, u64, u64)> {
    (1970..=9999)
        .flat_map(|year| (1..).zip(month_lengths(year)).map(move |(n, days)| (year, n, days)))
}

/// The time so many seconds after 1970, as in `2013-05-24T00:00:00Z`.
pub fn utc_text(seconds: u64) -> String {
    let seconds = seconds.min(END_OF_9999);
    let (mut day, mut date) = (seconds / DAY, (0, 0));
    for (year, month, days) in months() {
        date = (year, month);
        if day < days {
            break;
        }
        day -= days;
    }
    let ((year, month), day) = (date, day + 1);
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
}

/// The seconds since 1970.
pub(crate) fn read(text: &str) -> Option<u64> {
    let number = |from: usize, to: usize| text.get(from..to)?.parse::<u64>().ok();
    let date = (number(0, 4)?, number(5, 7)?);
    let earlier = months().take_while(|(year, month, _)| (*year, *month) < date);
    let days = earlier.map(|(_, _, days)| days).sum::<u64>() + number(8, 10)?.checked_sub(1)?;
    Some(days * DAY + number(11, 13)? * 3600 + number(14, 16)? * 60 + number(17, 19)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_date_command() {
        for (seconds, text) in [
            (0, "1970-01-01T00:00:00Z"),
            (951_868_799, "2000-02-29T23:59:59Z"),
            (4_107_542_400, "2100-03-01T00:00:00Z"),
        ] {
            assert_eq!((super::utc_text(seconds), super::read(text)), (text.into(), Some(seconds)));
        }
        assert_eq!(super::read("1970-01-01T00:00:01.500Z"), Some(1));
        assert_eq!(super::utc_text(u64::MAX), "9999-12-31T23:59:59Z");
        assert_eq!(super::read("yesterday"), None);
    }
}
