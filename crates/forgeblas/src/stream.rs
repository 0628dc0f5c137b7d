//! Queues of device work, and marks in them.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use crate::error::call;
use crate::{Result, sys};

/// A runtime object, destroyed with its last owner. The runtime lets queued work finish first.
struct Owned<T> {
    raw: *mut T,
    destroy: unsafe extern "C" fn(*mut T) -> sys::rocblas_status,
}

// SAFETY: streams and events may be used from any thread.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: and from several at once.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the last use of the object.
        unsafe { (self.destroy)(self.raw) };
    }
}

/// A queue whose work runs in order. Clones are the same queue.
///
/// [`Stream::default`] is the null stream: it waits for all other streams, and they wait for it.
#[derive(Clone, Default)]
pub struct Stream(Option<Arc<Owned<sys::ihipStream_t>>>);

impl Stream {
    /// Makes a stream that can run beside others.
    pub fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is writable.
        unsafe { call!(forgeblas_stream_create(&mut raw))? };
        Ok(Self(Some(Arc::new(Owned { raw, destroy: sys::forgeblas_stream_destroy }))))
    }

    /// Waits until the queue is empty.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(forgeblas_stream_synchronize(self.as_raw())) }
    }

    /// Has `event` happen when the work queued so far is done.
    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { call!(forgeblas_event_record(event.as_raw(), self.as_raw())) }
    }

    /// Holds back later work until `event`, as last recorded, has happened.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { call!(forgeblas_stream_wait_event(self.as_raw(), event.as_raw())) }
    }

    /// The runtime's own stream, valid while a clone of this one lives.
    pub fn as_raw(&self) -> sys::hipStream_t {
        self.0.as_ref().map_or(ptr::null_mut(), |owned| owned.raw)
    }
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Stream({:p})", self.as_raw())
    }
}

/// A mark in a [`Stream`], to wait for or to time. Clones are the same event.
#[derive(Clone)]
pub struct Event(Arc<Owned<sys::ihipEvent_t>>);

impl Event {
    /// Makes an event that is not yet recorded.
    pub fn new() -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: `raw` is writable.
        unsafe { call!(forgeblas_event_create(&mut raw))? };
        Ok(Self(Arc::new(Owned { raw, destroy: sys::forgeblas_event_destroy })))
    }

    /// Waits until the event has happened.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(forgeblas_event_synchronize(self.as_raw())) }
    }

    /// Waits for both events, which must have been recorded, and gives the device's time between
    /// them. It is zero if `start` came later.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both are alive, and `milliseconds` is writable.
        unsafe {
            call!(forgeblas_event_elapsed_ms(&mut milliseconds, start.as_raw(), self.as_raw()))?;
        }
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3))
    }

    /// The runtime's own event, valid while a clone of this one lives.
    pub fn as_raw(&self) -> sys::hipEvent_t {
        self.0.raw
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Event({:p})", self.as_raw())
    }
}
