//! Run history, schedules, alerts and the API.
