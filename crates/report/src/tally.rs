//! Adding charges up into the rows of a report.

use std::io;
use std::ops::Range;

use camino::Utf8PathBuf;
use foldhash::{HashMap, HashSet};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use switch_claude::records::Tokens;
use switch_registry::{AccountId, StateDir};

use crate::charges::{Charge, Charges};
use crate::managers::{Activity, Chains};
use crate::seats::Seats;
use crate::senders::Senders;
use crate::shares::{Load, Shares};
use crate::store::{Hash, Name, Store, Time, hash};
use crate::{Conversation, Figures, Key, Query, Report, Row, Sender};

/// The value of each key of a row, and the default for a key that was not asked for.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Values {
    start: Option<Time>,
    sender: Option<u32>,
    /// The first sender in the pool.
    pool: Option<u32>,
    project: Option<u32>,
    model: u32,
    conversation: Hash,
}

#[derive(Default)]
struct Sum {
    requests: u64,
    tokens: Tokens,
    unlisted_tokens: u64,
    dollars: Option<f64>,
    unpriced: u64,
    /// For each sender, what counts against its limits, if that can be told.
    loads: Vec<(Option<usize>, Option<Load>)>,
}

impl Sum {
    fn add(&mut self, charge: &Charge<'_>, shares: &Shares) {
        let Charge { request, sent, dollars, count, .. } = *charge;
        self.requests += count;
        if count == 0 {
            self.unlisted_tokens = self.unlisted_tokens.saturating_add(request.tokens.sum());
        } else {
            self.tokens += request.tokens;
        }
        match dollars {
            Some(dollars) => *self.dollars.get_or_insert(0.0) += dollars,
            None => self.unpriced += count,
        }
        let index =
            self.loads.iter().position(|(sender, _)| *sender == sent.by).unwrap_or_else(|| {
                self.loads.reserve_exact(1);
                self.loads.push((sent.by, Some(Load::default())));
                self.loads.len() - 1
            });
        shares.add(charge, &mut self.loads[index].1);
    }

    fn figures(mut self, senders: &[Sender], shares: &Shares) -> Figures {
        self.loads.sort_by_key(|(sender, _)| *sender);
        let week = |(sender, load): &(Option<usize>, Option<Load>)| {
            let sender = (*sender)?;
            Some((
                senders[sender].id.clone(),
                load.as_ref().and_then(|it| shares.of_week(sender, it)),
            ))
        };
        let weeks: Vec<_> = self.loads.iter().filter_map(week).collect();
        Figures {
            requests: self.requests,
            input_tokens: self.tokens.input,
            output_tokens: self.tokens.output,
            cache_read_tokens: self.tokens.cache_read,
            cache_write_tokens: self.tokens.cache_write,
            unlisted_tokens: self.unlisted_tokens,
            cost_usd: if self.requests == 0 { self.dollars.or(Some(0.0)) } else { self.dollars },
            unpriced_requests: self.unpriced,
            week_percent: if self.loads.len() == 1 {
                weeks.first().and_then(|it| it.1)
            } else {
                None
            },
            weeks,
        }
    }
}

/// Finds the day or hour of a time. Most requests are in that of the one before.
struct Calendar<'a> {
    zone: &'a TimeZone,
    day: Range<Time>,
}

impl Calendar<'_> {
    fn day(&mut self, at: Time) -> Option<Time> {
        if !self.day.contains(&at) {
            let start = Timestamp::from_millisecond(at)
                .ok()?
                .to_zoned_datetime(self.zone.clone())
                .start_of_day()
                .ok()?;
            let end = start.checked_add(1.day()).ok()?.start_of_day().ok()?;
            self.day = start.timestamp().as_millisecond()..end.timestamp().as_millisecond();
        }
        Some(self.day.start)
    }

    fn hour(&mut self, at: Time) -> Option<Time> {
        Some(at - (at - self.day(at)?) % 3_600_000)
    }
}

/// A number for each project, by the key of each of its places.
fn number_projects(charges: &Charges<'_>) -> (Vec<Utf8PathBuf>, HashMap<Hash, u32>) {
    let mut projects: Vec<_> = charges.places().filter_map(|it| it.project.clone()).collect();
    projects.sort_unstable();
    projects.dedup();
    let number = |project| projects.binary_search(project).ok().map(|index| index as u32);
    let numbers =
        charges.places().filter_map(|it| Some((it.key, number(it.project.as_ref()?)?))).collect();
    (projects, numbers)
}

pub(crate) fn run(
    state: &StateDir,
    store: &Store,
    seats: &Seats,
    query: &Query,
) -> io::Result<Report> {
    let times = query.times.start.as_millisecond()..query.times.end.as_millisecond();
    let asked: Option<Vec<_>> = query
        .accounts
        .as_ref()
        .map(|ids| ids.iter().filter_map(|id| seats.sender_of(id)).collect());
    let is_asked = |sender: Option<usize>| {
        asked.as_ref().is_none_or(|asked| sender.is_some_and(|it| asked.contains(&it)))
    };

    let mut senders = Senders::new(state, store, seats)?;
    let mut chains = Chains::default();
    let mut activity =
        Activity::new(times.start..times.end.min(Timestamp::now().as_millisecond() + 1));
    senders.read_journal(|entry| {
        chains.hear(&entry);
        activity.hear(&entry, |account: &AccountId| is_asked(seats.sender_of(account)));
    })?;
    let chain = query.conversation.as_ref().map(|id| chains.first(hash(id)));

    let (mut charges, shares) = (Charges::new(store, senders)?, Shares::load(store, seats)?);
    let (projects, project_numbers) = number_projects(&charges);
    let pool_of = |sender: &Sender| {
        seats.senders.iter().position(|it| it.pool == sender.pool).map(|it| it as u32)
    };
    let pools: Vec<_> = seats.senders.iter().map(pool_of).collect();
    let mut calendar = Calendar { zone: &query.zone, day: 0..0 };
    let mut tables: Vec<Table> = query.tables.iter().map(|_| Table::default()).collect();
    let mut total = Sum::default();
    charges.each(
        &times,
        |it| chain.is_none_or(|chain| chains.first(it) == chain),
        |charge| {
            let Charge { request, sent, .. } = *charge;
            activity.see(request);
            if !is_asked(sent.by) {
                return;
            }
            total.add(charge, &shares);
            for (keys, table) in query.tables.iter().zip(&mut tables) {
                let mut values = Values::default();
                for key in keys {
                    match key {
                        Key::Account => values.sender = sent.by.map(|it| it as u32),
                        Key::Pool => values.pool = sent.by.and_then(|it| pools[it]),
                        Key::Project => {
                            values.project = project_numbers.get(&request.place).copied()
                        }
                        Key::Conversation => {
                            values.conversation = chains.first(request.conversation)
                        }
                        Key::Model => values.model = request.model,
                        Key::Day => values.start = values.start.max(calendar.day(request.at)),
                        Key::Hour => values.start = calendar.hour(request.at),
                    }
                }
                table.row(values).add(charge, &shares);
            }
        },
    )?;
    let managers = activity.finish(&mut charges.runs);
    drop(charges);

    let conversations = conversations(store, &chains, &tables)?;
    let models = store.models()?;
    let sender = |index: Option<u32>| Some(&seats.senders[index? as usize]);
    let row = |(values, sum): (Values, Sum)| Row {
        account: sender(values.sender).cloned(),
        pool: sender(values.pool).map(|it| it.pool.clone()),
        project: values.project.map(|index| projects[index as usize].clone()),
        conversation: conversations.get(&values.conversation).cloned(),
        model: models.get(&values.model).filter(|it| !it.is_empty()).cloned(),
        start: values.start.and_then(|at| {
            Some(Timestamp::from_millisecond(at).ok()?.to_zoned_datetime(query.zone.clone()))
        }),
        figures: sum.figures(&seats.senders, &shares),
    };
    let elsewhere = seats
        .senders
        .iter()
        .enumerate()
        .filter(|(index, _)| is_asked(Some(*index)) && chain.is_none());
    Ok(Report {
        tables: tables.into_iter().map(|table| table.in_order().map(row).collect()).collect(),
        total: total.figures(&seats.senders, &shares),
        managers,
        elsewhere: elsewhere
            .filter_map(|(index, it)| Some((it.clone(), shares.elsewhere(index, &times)?)))
            .collect(),
    })
}

#[derive(Default)]
struct Table {
    rows: Vec<(Values, Sum)>,
    indices: HashMap<Values, usize>,
    /// The row that was last added to.
    last: usize,
}

impl Table {
    fn row(&mut self, values: Values) -> &mut Sum {
        if self.rows.get(self.last).is_none_or(|(last, _)| *last != values) {
            self.last = *self.indices.entry(values).or_insert(self.rows.len());
            if self.last == self.rows.len() {
                self.rows.push((values, Sum::default()));
            }
        }
        &mut self.rows[self.last].1
    }

    fn in_order(mut self) -> impl Iterator<Item = (Values, Sum)> {
        // In whole millionths, so that the order of the additions cannot change that of the rows.
        let size =
            |sum: &Sum| ((sum.dollars.unwrap_or(0.0) * 1e6).round() as u64, sum.tokens.sum());
        self.rows.sort_unstable_by_key(|(values, sum)| {
            (values.start, std::cmp::Reverse(size(sum)), *values)
        });
        self.rows.into_iter()
    }
}

/// The id and title of each conversation that has a row.
fn conversations(
    store: &Store,
    chains: &Chains,
    tables: &[Table],
) -> io::Result<HashMap<Hash, Conversation>> {
    let rows = tables.iter().flat_map(|table| &table.rows);
    let wanted: HashSet<_> =
        rows.map(|(values, _)| values.conversation).filter(|it| *it != 0).collect();
    if wanted.is_empty() {
        return Ok(HashMap::default());
    }
    let names = store.names(|key| wanted.contains(&chains.first(key)))?;
    let named = |Name { id, title, .. }| Conversation {
        id,
        title: title.map(|it| it.1).filter(|it| !it.is_empty()),
    };
    let mut all: HashMap<_, _> = names.into_iter().map(|(key, name)| (key, named(name))).collect();
    for key in &chains.later {
        if let Some(later) = all.get(key).cloned() {
            let first = all.entry(chains.first(*key)).or_insert_with(|| later.clone());
            first.title = first.title.take().or(later.title);
        }
    }
    Ok(all)
}
