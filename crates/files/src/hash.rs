//! The hash for whatever is stored, or compared between processes.

use std::hash::{Hash, Hasher};

use siphasher::sip::SipHasher13;

/// SipHash-1-3 with a key of zeros, in every release. The standard library's may change.
pub fn stable_hash(value: impl Hash) -> u64 {
    let mut hasher = stable_hasher();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What [`stable_hash`] uses, for a value that comes in parts.
pub fn stable_hasher() -> impl Hasher {
    SipHasher13::new()
}

/// It also fails if a new Rust feeds these types to a hasher in another way.
#[cfg(all(target_pointer_width = "64", target_endian = "little"))]
#[test]
fn it_gives_the_values_that_earlier_releases_stored() {
    let profile = serde_json::json!({"emailAddress": "sam@example.com", "n": [1, true, null]});
    let hashes = [
        stable_hash(("a conversation", "figures")),
        stable_hash([Some(1.5_f64.to_bits()), None]),
        stable_hash(&[("settings.json", &b"{}"[..])][..]),
        stable_hash(profile.as_object()),
    ];
    let stored =
        [5152815377355609003, 8175612343514540349, 17253676092133417168, 2385386744389330025];
    assert_eq!(hashes, stored);
}
