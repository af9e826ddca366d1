//! Lets a connection finish the request that has already arrived, before the next connection has its turn.
//!
//! hyper hands over a body one TLS record at a time, and wakes its own task for the next. tokio puts such a task at the
//! back of the queue, so every busy connection would hold a half-read body at once.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::AcqRel;
use std::task::{Context, Poll, Wake, Waker};

use futures::task::AtomicWaker;

use super::limits::MAX_INLINE_BODY;

const TLS_RECORD: usize = 16 * 1024;
/// Enough for a body that is judged inline. A larger one takes turns with the other connections.
const MAX_POLLS_IN_A_ROW: usize = 2 * MAX_INLINE_BODY / TLS_RECORD;

const POLLING: u8 = 1;
const WOKEN: u8 = 2;

/// Notes a wake-up that comes during a poll, and passes any other on to the task.
#[derive(Default)]
struct Relay {
    state: AtomicU8,
    task: AtomicWaker,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.fetch_or(WOKEN, AcqRel) & POLLING == 0 {
            self.task.wake();
        }
    }
}

/// Runs `future`, and polls it again at once when it wakes itself.
pub async fn eagerly<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    let relay = Arc::new(Relay::default());
    let waker = Waker::from(Arc::clone(&relay));
    poll_fn(|task| {
        relay.task.register(task.waker());
        for _ in 0..MAX_POLLS_IN_A_ROW {
            relay.state.swap(POLLING, AcqRel);
            let outcome = future.as_mut().poll(&mut Context::from_waker(&waker));
            if relay.state.swap(0, AcqRel) & WOKEN == 0 || outcome.is_ready() {
                return outcome;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures::FutureExt as _;

    use super::*;

    fn wakes_itself(mut times: usize) -> impl Future<Output = ()> {
        poll_fn(move |context| {
            let Some(left) = times.checked_sub(1) else { return Poll::Ready(()) };
            times = left;
            context.waker().wake_by_ref();
            Poll::Pending
        })
    }

    #[test]
    fn a_future_that_wakes_itself_keeps_its_turn_but_not_for_ever() {
        assert_eq!(eagerly(wakes_itself(MAX_POLLS_IN_A_ROW - 1)).now_or_never(), Some(()));
        assert_eq!(eagerly(wakes_itself(MAX_POLLS_IN_A_ROW)).now_or_never(), None);
    }

    #[tokio::test]
    async fn no_wake_up_is_lost_whether_it_comes_from_the_future_or_from_another_thread() {
        let task = tokio::spawn(eagerly(async {
            wakes_itself(10 * MAX_POLLS_IN_A_ROW).await;
            let mut sum = 0;
            for _ in 0..1000 {
                sum += tokio::task::spawn_blocking(|| 1).await.unwrap();
            }
            sum
        }));
        assert_eq!(tokio::time::timeout(Duration::from_mins(1), task).await.unwrap().unwrap(), 1000);
    }
}
