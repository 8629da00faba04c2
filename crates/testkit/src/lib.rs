//! Scratch homes, a fake claude, a mock API and a screen driver for switchctl's tests.
