//! What must hold under default settings: the right login, the right server, and nothing lost.
#![cfg(test)]
#![cfg(unix)]

mod binding;
mod config;
mod gateway;
mod handed;
mod identity;
mod looks;
mod overrides;
mod paths;
mod policy;
mod rig;
mod routes;
mod suspended;
mod tools;
