//! Signed caches, in folders and on servers that each test starts on loopback.

mod fleet;
mod mock;
mod passes;
mod protocols;
mod prune;
mod pushes;
mod real;
mod servers;
mod trust;
mod web;
