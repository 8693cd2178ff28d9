//! `cd`, `pushd` and `popd`.

use std::rc::Rc;

use super::world::{Course, Outcome, World, unknown};
use super::{Field, Walker};
use crate::paths;
use crate::symbolic::GENERATED;

const MAX_PUSHED_FOLDERS: usize = 16;

impl Walker<'_> {
    pub(super) fn cd(&self, args: &[Field], world: World) -> Outcome {
        let destination = match operand(args) {
            None => self.variable("HOME", &world),
            Some("-") => world.previous_folder.clone(),
            Some(path) => path.into(),
        };
        self.change_folder(&destination, world.clone(), world)
    }

    pub(super) fn pushd(&self, args: &[Field], world: World) -> Outcome {
        // Anything but one folder rotates the stack.
        let destination = match args {
            [folder] if !folder.text.starts_with(['+', '-']) => folder.text.clone(),
            _ => unknown(),
        };
        let mut pushed = world.clone();
        let folders = Rc::make_mut(&mut pushed.pushed_folders);
        if folders.len() == MAX_PUSHED_FOLDERS {
            folders.remove(0);
        }
        folders.push(world.folder.clone());
        self.change_folder(&destination, pushed, world)
    }

    pub(super) fn popd(&self, args: &[Field], mut world: World) -> Outcome {
        match Rc::make_mut(&mut world.pushed_folders).pop().filter(|_| args.is_empty()) {
            // The `pushd` is what failed.
            None if world.is_astray() => {}
            folder => world.move_to(&folder.unwrap_or_else(unknown)),
        }
        Outcome::success(world)
    }

    /// `moved` goes to `destination`, and `stayed` is what is left if that fails.
    fn change_folder(&self, destination: &str, mut moved: World, mut stayed: World) -> Outcome {
        let mut outcome = Outcome::default();
        // Following a relative path from the wrong folder would end in places that the author
        // never meant: every `cd build; make; cd ..` would be taken to leave the project.
        if stayed.is_astray()
            && (!destination.starts_with('/') || *destination == *stayed.previous_folder)
        {
            outcome.failed.add(stayed);
            return outcome;
        }

        moved.move_to(destination);
        moved.variables.forget("PWD");
        moved.variables.forget("OLDPWD");
        moved.course = Course::Intended;
        let exists = paths::is_within(&stayed.folder, &moved.folder)
            || moved.folder == stayed.previous_folder && moved.folder.starts_with('/')
            || moved.folder.ends_with(GENERATED)
            || self.places.is_landmark(&moved.folder);
        if !exists {
            stayed.course = Course::CdFailed;
            outcome.failed.add(stayed);
        }
        outcome.succeeded.add(moved);
        outcome
    }
}

fn operand(args: &[Field]) -> Option<&str> {
    args.iter().map(|arg| &*arg.text).find(|text| *text == "-" || !text.starts_with('-'))
}
