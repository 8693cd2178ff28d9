//! The session rules as the manual gives them, with no store, cache or second Guardian.

use std::collections::{BTreeSet, HashSet};

pub(super) const POLICY: &str = r#"package acs
deny contains "no_deploys" if input.params.payload.tool.name == "deploy"
ask contains {"rule": "refunds", "timeout_seconds": 300} if input.params.payload.tool.name == "refund""#;

const SKEW_SECONDS: i64 = 300;
const ASK_SECONDS: i64 = 300;
const ANSWER_SECONDS: i64 = 600;

/// All that the model can answer: an error's code, or a decision and one of its reasons.
pub(super) const ANSWERS: [&str; 15] = [
    "-32000",
    "-32004",
    "-32005",
    "-32006",
    "allow",
    "allow approved",
    "ask refunds",
    "deny approval_expired",
    "deny approval_refused",
    "deny halted",
    "deny key_not_bound",
    "deny no_deploys",
    "deny session_already_started",
    "deny session_closed",
    "deny session_refused",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Step {
    Start,
    Read,
    Deploy,
    Refund,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Signer {
    Newest,
    Previous,
    /// Another principal.
    Stranger,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Request {
    pub(super) id: usize,
    pub(super) session: usize,
    pub(super) step: Step,
    /// Which of the owner's keys signed it, unless a stranger's did.
    pub(super) key: Option<u32>,
    pub(super) made_at: i64,
}

#[derive(Default)]
pub(super) struct Model {
    pub(super) now: i64,
    pub(super) oldest_key: u32,
    pub(super) newest_key: u32,
    /// `None` is the halt of all sessions.
    pub(super) halts: BTreeSet<Option<usize>>,
    pub(super) sessions: Vec<Session>,
    used: HashSet<usize>,
}

#[derive(Default)]
pub(super) struct Session {
    phase: Phase,
    /// That of its refund, and when it runs out.
    approval: Option<(Approval, i64)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Greeted,
    Active,
    Refused,
    Ended,
}

#[derive(Clone, Copy)]
enum Approval {
    Pending,
    Granted,
    Refused,
}

impl Model {
    pub(super) fn answer(&mut self, request: Request) -> &'static str {
        let Request { id, session, step, key, made_at } = request;
        if key.is_some_and(|key| key < self.oldest_key) {
            return "-32004";
        }
        if self.now - made_at > SKEW_SECONDS {
            return "-32006";
        }
        if key.is_none() {
            return if step == Step::End { "-32000" } else { "deny key_not_bound" };
        }
        if !self.used.insert(id) {
            return "-32005";
        }
        let is_halted = self.halts.contains(&None) || self.halts.contains(&Some(session));
        self.sessions[session].step(step, is_halted, self.now)
    }

    /// Whether an approver's answer is taken.
    pub(super) fn settle(&mut self, session: usize, grants: bool) -> bool {
        let session = &mut self.sessions[session];
        let is_taken = matches!(session.approval, Some((Approval::Pending, end)) if self.now < end)
            && !(grants && session.phase == Phase::Ended);
        if is_taken {
            let answer = if grants { Approval::Granted } else { Approval::Refused };
            session.approval = Some((answer, self.now + ANSWER_SECONDS));
        }
        is_taken
    }
}

impl Session {
    fn step(&mut self, step: Step, is_halted: bool, now: i64) -> &'static str {
        let (phase, answer) = match (self.phase, step) {
            (Phase::Ended, Step::End) => return "-32000",
            (Phase::Ended, _) => return "deny session_closed",
            (_, Step::End) => (Phase::Ended, "allow"),
            (Phase::Active, Step::Start) => return "deny session_already_started",
            (_, Step::Start) if is_halted => (Phase::Refused, "deny halted"),
            (_, Step::Start) => (Phase::Active, "allow"),
            (Phase::Refused, _) => return "deny session_refused",
            _ if is_halted => (Phase::Active, "deny halted"),
            (_, Step::Read) => (Phase::Active, "allow"),
            (_, Step::Deploy) => (Phase::Active, "deny no_deploys"),
            (_, Step::Refund) => (Phase::Active, self.refund(now)),
        };
        self.phase = phase;
        answer
    }

    fn refund(&mut self, now: i64) -> &'static str {
        let (approval, answer) = match self.approval {
            Some((Approval::Pending, end)) if now < end => return "ask refunds",
            Some((Approval::Refused, end)) if now < end => return "deny approval_refused",
            Some((Approval::Granted, end)) if now < end => (None, "allow approved"),
            Some((Approval::Pending | Approval::Granted, end)) if now < end + ANSWER_SECONDS => {
                (None, "deny approval_expired")
            }
            _ => (Some((Approval::Pending, now + ASK_SECONDS)), "ask refunds"),
        };
        self.approval = approval;
        answer
    }
}
