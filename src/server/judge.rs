//! The thread on which a review is judged.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use super::limits::MAX_INLINE_BODY;
use super::refusal::Refusal;
use crate::admission::BadReview;

#[derive(Default)]
pub struct Judge {
    /// One large review is judged at a time, which bounds the memory of decoding.
    large: Arc<Mutex<()>>,
}

impl Judge {
    /// A change of threads would cost a small review more than its judging does. A large one would stall the others.
    pub async fn run<T: Send + 'static>(
        &self,
        body: Bytes,
        answer: impl FnOnce(&[u8]) -> Result<T, BadReview> + Send + 'static,
    ) -> Result<T, Refusal> {
        if body.len() <= MAX_INLINE_BODY {
            return Ok(answer(&body)?);
        }
        // Waiting here, not in the pool's queue, frees the body at once if the client hangs up.
        let turn = Arc::clone(&self.large).lock_owned().await;
        let judging = spawn_blocking(move || {
            let _turn = turn;
            answer(&body)
        });
        Ok(judging.await.map_err(|_| Refusal::Internal)??)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_small_review_is_judged_while_a_large_one_is_under_way() {
        let judge = Judge::default();
        let (small_is_done, wait_for_small) = mpsc::channel();
        let large = judge.run(vec![0; MAX_INLINE_BODY + 1].into(), move |_| {
            Ok(wait_for_small.recv_timeout(Duration::from_secs(60)))
        });
        let small = judge.run(Bytes::new(), move |_| Ok(small_is_done.send(())));

        let (large, _) = tokio::join!(biased; large, small);
        assert_eq!(large.unwrap(), Ok(()));
    }
}
