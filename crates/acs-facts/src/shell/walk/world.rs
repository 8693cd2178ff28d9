//! The states that a shell may be in.

use std::rc::Rc;

use acs_core::facts::Workspace;

use super::variables::Variables;
use crate::paths::{self, Places};
use crate::symbolic::UNKNOWN;

/// Each branch may double the worlds. Past this many they are merged, losing what they differ in.
const MAX_WORLDS: usize = 8;

/// The shell's state on one way through the script.
#[derive(Clone, PartialEq)]
pub(in crate::shell) struct World {
    pub(in crate::shell) folder: Rc<str>,
    pub(in crate::shell) variables: Variables,
    /// Whether `set -e` is on.
    pub(in crate::shell) stops_on_error: bool,
    pub(in crate::shell) machine: Machine,
    pub(super) previous_folder: Rc<str>,
    pub(super) pushed_folders: Rc<Vec<Rc<str>>>,
    pub(super) course: Course,
}

/// Whose files a command's paths name.
#[derive(Clone, PartialEq, Eq)]
pub(in crate::shell) enum Machine {
    Own,
    Container(Rc<[Mount]>),
    /// With its address.
    Remote(Rc<str>),
}

/// A folder of the agent's machine, and its path in a container.
#[derive(PartialEq, Eq)]
pub(in crate::shell) struct Mount {
    pub(in crate::shell) outside: String,
    pub(in crate::shell) inside: String,
}

/// Whether the shell is where the script's author expects it to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Course {
    Intended,
    /// A `cd` has just failed, and the script may be about to deal with it.
    CdFailed,
    /// A `cd` failed, and the script carried on.
    Astray,
}

impl World {
    pub(in crate::shell) fn new(places: &Places) -> Self {
        Self {
            folder: places.cwd.as_deref().map_or_else(unknown, Rc::from),
            variables: Variables::inherited(places),
            stops_on_error: false,
            machine: Machine::Own,
            previous_folder: unknown(),
            pushed_folders: Rc::default(),
            course: Course::Intended,
        }
    }

    /// A shell on another machine, of which nothing is known.
    pub(in crate::shell) fn on(machine: Machine) -> Self {
        Self { machine, ..Self::new(&Places::new(&Workspace::default())) }
    }

    pub(in crate::shell) fn resolve(&self, path: &str) -> Option<String> {
        paths::resolve(&self.folder, path)
    }

    pub(in crate::shell) fn move_to(&mut self, path: &str) {
        let folder = self.resolve(path).map_or_else(unknown, Rc::from);
        self.previous_folder = std::mem::replace(&mut self.folder, folder);
    }

    pub(in crate::shell) fn is_astray(&self) -> bool {
        self.course == Course::Astray
    }

    /// Keeps only what also holds in `other`.
    fn merge(&mut self, other: &Self) {
        self.variables.merge(&other.variables);
        self.stops_on_error &= other.stops_on_error;
        if self.folder != other.folder {
            self.folder = unknown();
        }
        if self.previous_folder != other.previous_folder {
            self.previous_folder = unknown();
        }
        if self.pushed_folders != other.pushed_folders {
            self.pushed_folders = Rc::default();
        }
        if self.course != other.course {
            self.course = Course::Intended;
        }
    }
}

pub(super) fn unknown() -> Rc<str> {
    Rc::from(&*UNKNOWN.encode_utf8(&mut [0; 4]))
}

/// A bounded set of worlds.
#[derive(Clone, Default)]
pub(super) struct Worlds(Vec<World>);

impl Worlds {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn any_intended(&self) -> bool {
        self.0.iter().any(|world| world.course == Course::Intended)
    }

    pub(super) fn contains(&self, world: &World) -> bool {
        self.0.contains(world)
    }

    pub(super) fn add(&mut self, world: World) {
        if self.contains(&world) {
            return;
        }
        self.0.push(world);
        if self.0.len() > MAX_WORLDS {
            self.shrink();
        }
    }

    pub(super) fn extend(&mut self, worlds: impl IntoIterator<Item = World>) {
        worlds.into_iter().for_each(|world| self.add(world));
    }

    /// Gives up one world, in the way that loses least.
    fn shrink(&mut self) {
        let twin_of = |(index, world): (usize, &World)| {
            let is_twin =
                |other: &World| other.folder == world.folder && other.course == world.course;
            Some((self.0.iter().take(index).position(is_twin)?, index))
        };
        let (kept, given_up) = match self.0.iter().enumerate().rev().find_map(twin_of) {
            Some(twins) => twins,
            None => match self.0.iter().rposition(World::is_astray) {
                // A long run of `cd`s is not doubted at every turn.
                Some(astray) => return drop(self.0.remove(astray)),
                None => (MAX_WORLDS - 1, MAX_WORLDS),
            },
        };
        let given_up = self.0.remove(given_up);
        if let Some(kept) = self.0.get_mut(kept) {
            kept.merge(&given_up);
        }
    }
}

impl From<World> for Worlds {
    fn from(world: World) -> Self {
        Self(vec![world])
    }
}

impl IntoIterator for Worlds {
    type Item = World;
    type IntoIter = std::vec::IntoIter<World>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// The worlds that a command may leave behind, by its exit status.
#[derive(Default)]
pub(in crate::shell) struct Outcome {
    pub(super) succeeded: Worlds,
    pub(super) failed: Worlds,
}

impl Outcome {
    pub(super) fn success(world: World) -> Self {
        Self { succeeded: world.into(), failed: Worlds::default() }
    }

    pub(super) fn either(world: World) -> Self {
        Self { succeeded: world.clone().into(), failed: world.into() }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.succeeded.extend(other.succeeded);
        self.failed.extend(other.failed);
    }

    pub(super) fn into_worlds(mut self) -> Worlds {
        self.succeeded.extend(self.failed);
        self.succeeded
    }
}
