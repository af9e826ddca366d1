//! Reading refused HTTP/1.1 bodies to their end, without keeping them.
//!
//! Closing a socket with unread bytes resets it, and a client that is still writing would never see the refusal. But
//! decrypting hundreds of refused bodies at once would leave no time for the admitted ones, so long ones take turns.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt as _;
use hyper::body::{Body as _, Incoming};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::limits::MAX_INLINE_BODY;

const CONCURRENT_TURNS: usize = 2;
const LONGEST_TURN: Duration = Duration::from_millis(500);
/// A client that sends nothing for this long loses its turn.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

pub struct Discarder {
    turns: Arc<Semaphore>,
    /// How long a silent client is waited for.
    patience: Duration,
}

#[derive(PartialEq, Eq)]
enum Progress {
    Ended,
    Silent,
    Flowing,
}

impl Discarder {
    pub fn new(patience: Duration) -> Self {
        Self { turns: Arc::new(Semaphore::new(CONCURRENT_TURNS)), patience }
    }

    /// Works in the background, so the refusal goes out first.
    pub fn discard(&self, mut body: Incoming) {
        if body.is_end_stream() {
            return;
        }
        let (turns, patience) = (Arc::clone(&self.turns), self.patience);
        tokio::spawn(async move {
            while skip(&mut body, MAX_INLINE_BODY, patience).await == Progress::Flowing {
                let _turn = turns.acquire().await;
                if timeout(LONGEST_TURN, skip(&mut body, usize::MAX, LONGEST_PAUSE)).await == Ok(Progress::Ended) {
                    break;
                }
            }
        });
    }
}

/// Drops about `bytes` of `body`.
async fn skip(body: &mut Incoming, mut bytes: usize, patience: Duration) -> Progress {
    while bytes > 0 {
        match timeout(patience, body.frame()).await {
            Ok(Some(Ok(frame))) => bytes = bytes.saturating_sub(frame.data_ref().map_or(0, |data| data.len())),
            Ok(_) => return Progress::Ended,
            Err(_) => return Progress::Silent,
        }
    }
    Progress::Flowing
}
