use proptest::prelude::*;

use super::Source::{Poll, Report};
use super::*;

const LENGTH: SignedDuration = SignedDuration::from_hours(5);

/// Times are minutes since 1970.
fn at(minute: i64) -> Timestamp {
    Timestamp::from_second(minute * 60).unwrap()
}

/// From readings of a source, a stamp, a figure and a reset.
fn track(readings: &[(Source, i64, u8, i64)]) -> Track {
    let mut track = Track::default();
    for &(source, stamp, used, reset) in readings {
        track.add(source, Reading(at(stamp), Percent::whole(used)), Some(at(reset)));
    }
    track
}

fn used(track: &Track, minute: i64) -> f64 {
    track.window(LENGTH, at(minute)).unwrap().percent.get()
}

#[test]
fn unknown_is_not_zero_and_a_window_past_its_reset_is() {
    assert_eq!(Track::default().window(LENGTH, at(0)), None);
    assert_eq!(track(&[(Report, 1, 80, 300)]).window(LENGTH, at(300)), Some(Window::UNUSED));
}

#[test]
fn the_later_reset_wins_however_late_the_old_window_is_reported() {
    assert_eq!(used(&track(&[(Report, 301, 3, 600), (Report, 302, 95, 300)]), 303), 3.0);
}

#[test]
fn a_poll_outranks_earlier_reports_and_later_ones_only_raise_it() {
    let readings = [(Report, 1, 60, 300), (Poll, 2, 40, 300), (Report, 3, 35, 300)];
    assert_eq!(used(&track(&readings), 9), 40.0);
    assert_eq!(used(&track(&[&readings[..], &[(Report, 4, 45, 300)]].concat()), 9), 45.0);
}

#[test]
fn an_old_figure_with_the_new_reset_does_not_pin_the_window() {
    let readings = [(Report, 290, 95, 300), (Report, 301, 95, 600), (Report, 302, 2, 600)];
    assert_eq!(used(&track(&readings), 303), 2.0);
}

/// At 95%, refused in minute 2 until minute 300 and then shown as full, before this `news`.
fn refused(news: &[(Source, i64, u8, i64)]) -> Track {
    let mut track = track(&[&[(Poll, 1, 95, 300), (Report, 3, 100, 300)], news].concat());
    track.refuse(Refusal { at: at(2), until: at(300) });
    track
}

#[test]
fn a_limit_is_full_until_its_reset_although_other_figures_lag() {
    let track = refused(&[(Poll, 10, 97, 300), (Report, 11, 80, 300), (Report, 12, 5, 0)]);
    assert_eq!([used(&track, 299), used(&track, 300)], [100.0, 0.0]);
}

#[test]
fn a_clearly_lower_or_much_later_figure_lifts_a_limit() {
    let news = [
        (Poll, 4, 0, 300),
        (Report, 4, 1, 300),
        (Report, 4, 0, 304),
        (Poll, 60, 97, 300),
        (Report, 60, 80, 300),
    ];
    for news in news {
        assert_eq!(used(&refused(&[news]), 61), f64::from(news.2), "{news:?}");
    }
    let mut not_begun = refused(&[]);
    not_begun.add(Poll, Reading(at(4), Percent::ZERO), None);
    assert_eq!(used(&not_begun, 5), 0.0);
    assert_eq!(used(&track(&[(Poll, 1, 100, 300), (Report, 2, 3, 300)]), 3), 3.0);
}

#[test]
fn a_limit_that_the_account_no_longer_has_is_gone_until_it_is_named_again() {
    let mut track = refused(&[]);
    track.note_absent(at(4));
    assert_eq!(track.window(LENGTH, at(5)), None);
    track.add(Report, Reading(at(6), Percent::whole(7)), Some(at(306)));
    assert_eq!(used(&track, 7), 7.0);
}

#[test]
fn a_refusal_says_when_its_window_ends_until_there_is_later_news() {
    let mut track = track(&[(Poll, 3, 100, 120)]);
    track.refuse(Refusal { at: at(2), until: at(10) });
    assert_eq!([used(&track, 9), used(&track, 10)], [100.0, 0.0]);
    track.add(Poll, Reading(at(11), Percent::FULL), Some(at(120)));
    assert_eq!(used(&track, 12), 100.0);
}

#[test]
fn a_figure_with_no_reset_lasts_as_long_as_a_window_can() {
    let mut track = Track::default();
    track.add(Report, Reading(at(0), Percent::whole(42)), None);
    assert_eq!([used(&track, 299), used(&track, 300)], [42.0, 0.0]);
}

/// A kind of news, its stamp, its figure, and the number and noise of its reset.
type News = (u8, i64, u8, Option<(i64, i64)>);

fn merged(news: &[News]) -> Track {
    let mut track = Track::default();
    for &(kind, stamp, used, reset) in news {
        let reset = reset.map(|(nth, noise)| at(nth * 300) + SignedDuration::from_millis(noise));
        let reading = Reading(at(stamp), Percent::whole(used));
        match (kind, reset) {
            (0, Some(until)) => track.refuse(Refusal { at: at(stamp), until }),
            (1 | 2, _) => track.add(Poll, reading, reset),
            _ => track.add(Report, reading, reset),
        }
    }
    track
}

fn news(kinds: std::ops::Range<u8>) -> impl Strategy<Value = Vec<News>> {
    let reset = prop::option::weighted(0.9, (1..5i64, -1500..1500i64));
    prop::collection::vec((kinds, 0..40i64, 0..=100u8, reset), 0..30)
}

proptest! {
    #[test]
    fn neither_the_order_of_arrival_nor_repetition_matters(
        (news, shuffled) in news(0..8).prop_flat_map(|it| (Just(it.clone()), Just(it.repeat(2)).prop_shuffle()))
    ) {
        prop_assert_eq!(merged(&news), merged(&shuffled));
    }

    #[test]
    fn one_window_is_the_maximum_of_the_newest_poll_and_the_reports_after_it(mut news in news(1..8)) {
        news.iter_mut().for_each(|it| it.3 = Some((1, it.3.map_or(0, |reset| reset.1))));
        news.iter_mut().for_each(|it| it.2 = it.2.min(99));
        let poll = news.iter().filter(|it| it.0 <= 2).map(|it| (it.1, it.2)).max();
        let later = news.iter().filter(|it| it.0 > 2 && poll.is_none_or(|poll| it.1 > poll.0));
        let expected = later.map(|it| it.2).chain(poll.map(|it| it.1)).max();
        let found = merged(&news).window(LENGTH, at(50)).map(|window| window.percent);
        prop_assert_eq!(found, expected.map(Percent::whole));
    }
}
