//! Reading a host's number of seconds.

use std::time::Duration;

use ridge_data::Invalid;

pub(crate) fn to_duration(seconds: f64) -> Result<Duration, Invalid> {
    Duration::try_from_secs_f64(seconds).map_err(|_| Invalid(format!("{seconds} is not a number of seconds")))
}
