//! `report`, `find` and `log`.

#![cfg(test)]
#![cfg(unix)]

mod accounts;
mod counting;
mod dollars;
mod find;
mod log;
mod output;
mod real;
mod rig;
mod shares;
mod store;
