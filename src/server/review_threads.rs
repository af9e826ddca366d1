//! The thread on which a review is judged, so that a slow one holds up neither other connections nor the self-probe.

use std::io;
use std::num::NonZeroU8;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use bytes::Bytes;
use tokio::sync::oneshot;

use super::limits::BodySize;
use super::refusal::Refusal;
use crate::admission::BadReview;

type Job = Box<dyn FnOnce() + Send>;

/// The thread pools that judge reviews. `ReviewThreads::default()` has no threads, and judges on the caller's thread.
#[derive(Default)]
pub struct ReviewThreads {
    queues: Vec<(BodySize, mpsc::Sender<Job>)>,
}

impl ReviewThreads {
    /// Starts the threads, with one queue per body size so that no review waits for a much larger one. Large reviews
    /// share one thread, which bounds both the memory in use and what the allocator keeps for each thread.
    pub fn start(threads: NonZeroU8) -> io::Result<Self> {
        let sizes = [(BodySize::Small, threads), (BodySize::Medium, threads), (BodySize::Large, NonZeroU8::MIN)];
        let queues = sizes.into_iter().map(|(size, threads)| Ok((size, start_queue(threads)?)));
        Ok(Self { queues: queues.collect::<io::Result<_>>()? })
    }

    pub async fn run<T: Send + 'static>(
        &self,
        body: Bytes,
        answer: impl FnOnce(&[u8]) -> Result<T, BadReview> + Send + 'static,
    ) -> Result<T, Refusal> {
        let size = BodySize::of(body.len());
        let Some((_, queue)) = self.queues.iter().find(|(served, _)| *served == size) else {
            return Ok(answer(&body)?);
        };
        let (reply, outcome) = oneshot::channel();
        let job = move || {
            // Skip the review if the client has hung up.
            if !reply.is_closed() {
                let _ = reply.send(answer(&body));
            }
        };
        queue.send(Box::new(job)).map_err(|_| Refusal::Internal)?;
        Ok(outcome.await.map_err(|_| Refusal::Internal)??)
    }
}

/// Starts `threads` workers on one queue. The queue needs no bound, since each job holds a share of the memory budget.
fn start_queue(threads: NonZeroU8) -> io::Result<mpsc::Sender<Job>> {
    let (queue, jobs) = mpsc::channel::<Job>();
    let jobs = Arc::new(Mutex::new(jobs));
    for _ in 0..threads.get() {
        let jobs = Arc::clone(&jobs);
        let next = move || jobs.lock().ok()?.recv().ok();
        thread::Builder::new().name("judge".into()).spawn(move || {
            while let Some(job) = next() {
                // A panic drops the job's reply, which its client sees as an internal error.
                let _ = catch_unwind(AssertUnwindSafe(job));
            }
        })?;
    }
    Ok(queue)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures::FutureExt as _;

    use super::*;
    use crate::server::limits::{MAX_MEDIUM_BODY, MAX_SMALL_BODY};

    const PATIENCE: Duration = Duration::from_mins(1);

    fn body(size: usize) -> Bytes {
        vec![0; size].into()
    }

    #[tokio::test]
    async fn no_review_waits_for_one_of_a_larger_size() {
        let threads = ReviewThreads::start(NonZeroU8::MIN).unwrap();
        let ((small_is_done, small), (medium_is_done, medium)) = (mpsc::channel(), mpsc::channel());
        let (large, medium, _) = tokio::join!(
            biased;
            threads.run(body(MAX_MEDIUM_BODY + 1), move |_| Ok(medium.recv_timeout(PATIENCE))),
            threads.run(body(MAX_SMALL_BODY + 1), move |_| Ok(small.recv_timeout(PATIENCE).map(|()| medium_is_done.send(())))),
            threads.run(body(1), move |_| Ok(small_is_done.send(()))),
        );
        assert_eq!((large.unwrap(), medium.unwrap()), (Ok(()), Ok(Ok(()))));
    }

    #[tokio::test]
    async fn even_a_small_review_leaves_the_serving_thread() {
        let threads = ReviewThreads::start(NonZeroU8::MIN).unwrap();
        assert_ne!(threads.run(body(1), |_| Ok(thread::current().id())).await.unwrap(), thread::current().id());
    }

    #[tokio::test]
    async fn a_queue_passes_over_a_client_that_has_left_and_outlives_a_panic() {
        let (threads, large) = (ReviewThreads::start(NonZeroU8::MIN).unwrap(), body(MAX_MEDIUM_BODY + 1));
        let ((release, released), (judged, was_judged)) = (mpsc::channel::<()>(), mpsc::channel());
        let first = threads.run::<()>(large.clone(), move |_| panic!("a bug, after {:?}", released.recv()));
        let abandon_another = async {
            assert!(threads.run(large.clone(), move |_| Ok(judged.send(()))).now_or_never().is_none());
            drop(release);
        };
        assert!(matches!(tokio::join!(biased; first, abandon_another).0, Err(Refusal::Internal)));
        assert_eq!(threads.run(large, |_| Ok(7)).await.unwrap(), 7);
        assert!(was_judged.try_recv().is_err());
    }
}
