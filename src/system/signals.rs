//! Defers SIGINT, SIGTERM and SIGHUP while temporary files exist, so that the files are removed
//! before the process terminates.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

#[derive(Debug)]
struct SignalState {
    /// Whether a signal terminates the process immediately, as it would without a handler.
    is_fatal: Arc<AtomicBool>,
    /// The number of the deferred signal, or 0 if no signal was received.
    pending_signal: Arc<AtomicUsize>,
}

/// A guard that defers signals. While the guard exists, a signal only makes
/// [`DeferredSignals::fail_if_interrupted`] fail. Dropping the guard terminates the process if a
/// signal is pending. Create the guard before the temporary files, so that it is dropped after
/// them.
#[derive(Debug)]
pub struct DeferredSignals(&'static SignalState);

impl DeferredSignals {
    pub fn new() -> Self {
        static STATE: OnceLock<SignalState> = OnceLock::new();
        let state = STATE.get_or_init(|| {
            let state = SignalState { is_fatal: Arc::default(), pending_signal: Arc::default() };
            let signals = [SIGINT, SIGTERM].into_iter();
            // `nohup` sets SIGHUP to `SIG_IGN`, and registering a handler would override that
            // disposition.
            #[cfg(unix)]
            let signals = signals.chain((!is_signal_ignored(libc::SIGHUP)).then_some(libc::SIGHUP));
            for signal in signals {
                flag::register_conditional_default(signal, state.is_fatal.clone())
                    .and_then(|_| {
                        flag::register_usize(signal, state.pending_signal.clone(), signal as _)
                    })
                    .expect("any process may handle these signals");
            }
            state
        });
        state.is_fatal.store(false, Ordering::SeqCst);
        Self(state)
    }

    pub fn fail_if_interrupted(&self) -> Result<()> {
        ensure!(self.0.pending_signal.load(Ordering::SeqCst) == 0, "interrupted by a signal");
        Ok(())
    }
}

impl Drop for DeferredSignals {
    fn drop(&mut self) {
        self.0.is_fatal.store(true, Ordering::SeqCst);
        let signal = self.0.pending_signal.load(Ordering::SeqCst);
        if signal != 0 {
            // `emulate_default_handler` fails only for an unknown signal number.
            let _ = low_level::emulate_default_handler(signal as _);
        }
    }
}

/// Whether the disposition of `signal` is `SIG_IGN`. `signal_hook` has no API to query a
/// disposition.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_signal_ignored(signal: libc::c_int) -> bool {
    // SAFETY: All zeros is a valid `sigaction`. With a null new action, the call changes nothing
    // and only writes the current action to `action`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
