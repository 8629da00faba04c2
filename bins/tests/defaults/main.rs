//! What must hold under default settings: the right login, the right server, and nothing lost.
#![cfg(test)]
#![cfg(unix)]

mod binding;
mod config;
mod credentials;
mod gateway;
mod handed;
mod identity;
mod looks;
mod overrides;
mod paths;
mod policy;
mod pools;
mod rig;
mod routes;
mod routing;
mod suspended;
mod tools;
