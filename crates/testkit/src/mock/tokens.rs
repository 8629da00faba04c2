//! Counting a request's tokens, and which of them the prompt cache holds.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::Request;
use crate::epoch;

const BYTES_A_TOKEN: u64 = 4;

/// The tokens of one request and its reply. A token is four bytes of JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Sent, and not cached.
    pub input: u64,
    /// Sent, and written to the cache.
    pub cache_write: u64,
    /// Read from the cache.
    pub cache_read: u64,
    /// The reply.
    pub output: u64,
}

/// What a token of each kind counts for against a limit.
#[derive(Clone, Debug)]
pub struct Weights {
    /// 1 at first.
    pub input: f64,
    /// 2 at first.
    pub cache_write: f64,
    /// 0.1 at first.
    pub cache_read: f64,
    /// 5 at first.
    pub output: f64,
    /// A factor for each model whose id contains the key, such as `opus`. Others count once.
    pub models: BTreeMap<String, f64>,
}

impl Default for Weights {
    fn default() -> Self {
        Self { input: 1.0, cache_write: 2.0, cache_read: 0.1, output: 5.0, models: BTreeMap::new() }
    }
}

impl Weights {
    pub(super) fn of(&self, tokens: Tokens, model: &str) -> f64 {
        let factor = self.models.iter().find(|(name, _)| model.contains(*name));
        let sum = tokens.input as f64 * self.input
            + tokens.cache_write as f64 * self.cache_write
            + tokens.cache_read as f64 * self.cache_read
            + tokens.output as f64 * self.output;
        sum * factor.map_or(1.0, |(_, factor)| *factor)
    }
}

/// One account's prompt cache: when each cached prefix expires, by its hash.
#[derive(Clone, Debug, Default)]
pub(super) struct Cache(BTreeMap<u64, i64>);

impl Cache {
    pub(super) fn age(&mut self, seconds: i64) {
        self.0.values_mut().for_each(|expires| *expires -= seconds);
    }

    /// Reads the longest prefix of `request` that is cached, and writes up to its last mark.
    pub(super) fn count(&mut self, request: &Request, reply: &[Value]) -> Tokens {
        let (now, mut prefix) = (epoch(), DefaultHasher::new());
        request.model().hash(&mut prefix);
        let (mut sent, mut read, mut marked) = (0, 0, 0);
        for block in blocks(&request.body) {
            let text = content(block);
            text.hash(&mut prefix);
            sent += size(&text);
            if self.0.get(&prefix.finish()).is_some_and(|&expires| expires > now) {
                read = sent;
            }
            if let Some(mark) = block.get("cache_control") {
                let lasts = if mark["ttl"] == "1h" { 3600 } else { 300 };
                self.0.insert(prefix.finish(), now + lasts);
                marked = sent;
            }
        }
        let cached = marked.max(read);
        Tokens {
            input: sent - cached,
            cache_write: cached - read,
            cache_read: read,
            output: reply.iter().map(|block| size(&content(block))).sum(),
        }
    }
}

fn size(text: &str) -> u64 {
    (text.len() as u64).div_ceil(BYTES_A_TOKEN)
}

/// The parts of a prompt, in the order in which they are cached.
fn blocks(body: &Value) -> impl Iterator<Item = &Value> {
    fn each(value: &Value) -> &[Value] {
        match value {
            Value::Null => &[],
            Value::Array(items) => items,
            one => std::slice::from_ref(one),
        }
    }
    // This one differs from request to request, and the service takes it out.
    let is_billing = |block: &Value| content(block).starts_with("x-anthropic-billing-header");
    let system = each(&body["system"]).iter().filter(move |block| !is_billing(block));
    let messages = each(&body["messages"]).iter().flat_map(|message| each(&message["content"]));
    each(&body["tools"]).iter().chain(system).chain(messages)
}

/// What a block says, whether or not it is marked for the cache.
fn content(block: &Value) -> String {
    if let Some(text) = block.as_str().or(block["text"].as_str()) {
        return text.to_owned();
    }
    let mut block = block.clone();
    if let Some(keys) = block.as_object_mut() {
        keys.retain(|key, _| key != "cache_control");
    }
    block.to_string()
}
