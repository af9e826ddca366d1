//! A replica, `doctor` and `wait` beside a real API server. There is no kubelet: the tests write what it would.

mod certificates;
mod events;
mod fixtures;
mod last_good;
mod locating;
mod rollouts;
