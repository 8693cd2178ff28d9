//! Decisions as OpenTelemetry spans and OCSF events: the trace profile of the Agent Control Standard.
//!
//! A [`Mapping`] reads a Guardian's [`Record`](acs_core::record::Record), or a [`Failure`] to get a
//! decision, as an [`Event`], which both formats are written from. It keeps no state and reads no
//! clock, so a stored record gives the same output at any later time. It also redacts nothing: a
//! record has had its secrets removed already.
//!
//! A [`Tracer`] takes records from a caller that cannot wait, and feeds [`Sink`]s in the background.
//!
//! ```
//! use acs_trace::{Mapping, ocsf};
//!
//! let record = serde_json::from_str(r#"{
//!     "version": 1, "kind": "step", "recorded_at": "2027-01-02T12:00:00.000Z",
//!     "session_id": "6f1c0f0e-5f43-4b6e-9d0b-3f2a8f1f7c11", "principal": "ci",
//!     "request_id": "0b8e6c1a-2d7f-4c59-8a34-91e5d0c7b2f6", "agent_id": "builder",
//!     "method": "steps/toolCallRequest",
//!     "request": {"redacted": false, "params": {"payload": {"tool": {"name": "deploy"}}}},
//!     "verdict": {"decision": "deny", "reasoning": "Not on a Friday."}
//! }"#)?;
//!
//! let lines = ocsf::json_lines(&[Mapping::default().record(&record)])?;
//!
//! let finding = str::from_utf8(&lines)?.lines().last().unwrap_or_default();
//! let finding: serde_json::Value = serde_json::from_str(finding)?;
//! assert_eq!(finding["disposition"], "Blocked");
//! assert_eq!(finding["evidences"][0]["api"]["operation"], "deploy");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `ocsf-files` | `ocsf::Files`, a sink of rotating local files |
//! | `ocsf-http` | `ocsf::Collector`, a sink that posts to a URL |
//! | `otel` | `otel::Spans`, for any exporter of the OpenTelemetry SDK |
//! | `otlp` | `otel::Otlp`, a sink that speaks OTLP over HTTP or gRPC, and `otel::Writer` |

mod event;
mod failure;
mod mapping;
mod node;
pub mod ocsf;
#[cfg(feature = "otel")]
pub mod otel;
mod outline;
mod queue;
mod request;
mod sink;
mod steps;
mod tracer;

pub use event::Event;
pub use failure::{Failure, Reporter};
pub use mapping::Mapping;
pub use outline::outline;
pub use queue::Status;
pub use sink::{Batching, Error, Format, History, Sink};
pub use tracer::Tracer;
