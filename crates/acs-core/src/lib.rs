//! Wire types and protocol rules of the Agent Control Standard.

pub mod facts;
