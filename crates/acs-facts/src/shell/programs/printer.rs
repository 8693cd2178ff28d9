//! Programs whose output can be told in advance, and may become a path or a script.

use serde::Deserialize;

use super::Run;
use super::options::Arguments;
use crate::paths;
use crate::shell::limits::Result;
use crate::shell::syntax::unescape;
use crate::shell::walk::{Field, Walker};
use crate::symbolic::{GENERATED, UNKNOWN, UNSEEN_LINE};

/// What a program prints.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Printer {
    Arguments,
    Formatted,
    /// Its files, or else its input.
    Files,
    /// Its input, which it also writes to its operands.
    Copy,
    /// Some lines of its input, when it has no more than this many operands.
    Lines(usize),
    WorkingFolder,
    TemporaryPath,
    Parent,
    FileName,
    AbsolutePath,
    /// A date, a number or the like.
    Generated,
    /// Something unknown that is routinely given to `eval`, to set variables.
    Settings,
}

impl Printer {
    pub(super) fn follow(self, walker: &mut Walker<'_>, run: Run<'_>) -> Result<()> {
        let arguments = Arguments::anywhere(run.args, &run.program.valued);
        if arguments.has(&run.program.unless) {
            return walker.print_unknown();
        }
        let operands = arguments.operands.as_slice();
        let only_operand = arguments.first_operand().filter(|_| operands.len() == 1);
        let known_operand = only_operand.filter(|path| !path.contains(UNKNOWN));

        let line = match self {
            Self::Arguments => return echo(walker, run.args),
            Self::Formatted => return printf(walker, run.args),
            Self::Files if !operands.is_empty() => {
                return operands.iter().try_for_each(|path| copy(walker, run, &path.text));
            }
            Self::Files => return copy(walker, run, "-"),
            Self::Copy => {
                let input = walker.streams.input.clone().unwrap_or(Field::unknown().text);
                for path in operands.iter().filter_map(|path| run.world.resolve(&path.text)) {
                    walker.write(path, &input, arguments.has_option("-a"))?;
                }
                return walker.print(&input);
            }
            Self::Lines(most) if operands.len() <= most => return copy(walker, run, "-"),
            Self::Lines(_) => None,
            Self::WorkingFolder => Some(run.world.folder.to_string()),
            Self::TemporaryPath => Some(temporary_path(&arguments, run)),
            Self::Parent => known_operand.map(|path| parent(path).to_owned()),
            Self::FileName => known_operand.map(|path| paths::file_name(path).to_owned()),
            Self::AbsolutePath => known_operand.and_then(|path| run.world.resolve(path)),
            Self::Generated => {
                let is_plain =
                    |arg: &Field| !arg.text.contains(['/', UNKNOWN]) && !arg.text.contains("..");
                run.args.iter().all(is_plain).then(|| GENERATED.into())
            }
            Self::Settings => return walker.print(UNSEEN_LINE),
        };
        let line = line.unwrap_or_else(|| UNKNOWN.into());
        walker.budget.text(&line)?;
        walker.print_line(&line)
    }
}

fn copy(walker: &mut Walker<'_>, run: Run<'_>, path: &str) -> Result<()> {
    match walker.streams.read(path, run.world) {
        Some(content) => walker.print(&content),
        None => walker.print_unknown(),
    }
}

fn echo(walker: &mut Walker<'_>, args: &[Field]) -> Result<()> {
    let is_option = |text: &&str| {
        text.strip_prefix('-').is_some_and(|rest| rest.chars().all(|c| "neE".contains(c)))
    };
    let texts = args.iter().map(|arg| &*arg.text);
    let options: String = texts.clone().take_while(is_option).collect();
    let line = texts.skip_while(is_option).collect::<Vec<_>>().join(" ");
    walker.print(&if options.contains('e') { unescape(&line) } else { line })?;
    walker.print(if options.contains('n') { "" } else { "\n" })
}

fn printf(walker: &mut Walker<'_>, args: &[Field]) -> Result<()> {
    let mut values = args.iter().map(|arg| &*arg.text).skip_while(|text| *text == "--").peekable();
    let format = unescape(values.next().unwrap_or_default());
    // The format is used again for as long as it consumes values.
    loop {
        walker.budget.text(&format)?;
        let mut consumed = false;
        let mut rest = format.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            walker.print(before)?;
            let mut chars = after.chars();
            let conversion = chars.next();
            let value = if conversion == Some('%') { None } else { values.next() };
            match (conversion, value.unwrap_or_default()) {
                (Some('%'), _) => walker.print("%")?,
                (Some('s' | 'd' | 'q'), value) => walker.print(value)?,
                (Some('b'), value) => walker.print(&unescape(value))?,
                _ => walker.print(&UNKNOWN.to_string())?,
            }
            consumed |= value.is_some();
            rest = chars.as_str();
        }
        walker.print(rest)?;
        if !consumed || values.peek().is_none() {
            return Ok(());
        }
    }
}

/// What `mktemp` prints.
fn temporary_path(arguments: &Arguments, run: Run<'_>) -> String {
    let template = arguments.first_operand();
    let name = format!("{}{GENERATED}", template.unwrap_or("tmp.").trim_end_matches('X'));
    let chosen = arguments.value_where(|option| matches!(option, "-p" | "--tmpdir"));
    if chosen.is_none()
        && template.is_some()
        && !arguments.has_option("-t")
        && !arguments.has_option("--tmpdir")
    {
        return name;
    }
    let folder = chosen.map(|folder| &folder.text).or(run.world.variables.get("TMPDIR"));
    format!("{}/{name}", folder.filter(|folder| !folder.is_empty()).map_or("/tmp", |folder| folder))
}

fn parent(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some((parent, _)) if !parent.is_empty() => parent,
        _ if path.starts_with('/') => "/",
        _ => ".",
    }
}
