//! Works out what an agent's tool call does, so that a rule is written once for every host,
//! tool and spelling.
//!
//! ```
//! use acs_core::facts::{Place, Workspace};
//! use acs_facts::{Call, Catalogue};
//!
//! let workspace = Workspace {
//!     home: Some("/home/ada".into()),
//!     project_root: Some("/home/ada/shop".into()),
//!     cwd: Some("/home/ada/shop".into()),
//!     ..Workspace::default()
//! };
//! let command = serde_json::json!("cd .. && sudo rm -rf photos");
//! let call = Call { tool: "Bash", arguments: vec![("command", &command)], raw_command: None };
//!
//! let analysis = Catalogue::default().analyse(&call, &workspace);
//! let delete = analysis.actions.iter().find(|action| action.capability == "filesystem.delete");
//! let target = &delete.unwrap().target;
//! assert_eq!(target.path.as_deref(), Some("/home/ada/photos"));
//! assert_eq!(target.place, Place::Home);
//! ```
//!
//! [`Catalogue`] describes tools and analyses calls; [`secrets`] finds and redacts credentials.
//! Nothing here reads the disk, the clock or the environment, because the Guardian may be on
//! another machine than the agent.

mod analysis;
mod anchor;
mod call;
mod catalogue;
mod languages;
mod lexicon;
mod patch;
mod paths;
mod planted;
pub mod secrets;
mod settings;
mod shell;
mod symbolic;
mod targets;
pub mod wildcard;

pub use analysis::Analysis;
pub use anchor::anchor;
pub use call::{Call, strings};
pub use catalogue::{Catalogue, CatalogueError};
pub use planted::planted;
pub use settings::Settings;
