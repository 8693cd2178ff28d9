//! What every store must do, on each back end.
//!
//! `cargo test` runs these on SQLite. `cargo xtask interop` starts a PostgreSQL, names it in
//! `ACS_TEST_POSTGRES`, and runs the other half with `--ignored`.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "test helpers")]

mod commits;
mod console;
mod evidence;
mod place;
mod races;
mod reads;

macro_rules! on_both {
    ($($file:ident::$test:ident,)*) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn $test() {
                crate::$file::$test(crate::place::Place::file()).await;
            }
        )*}

        mod postgres {$(
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "`cargo xtask interop` runs it"]
            async fn $test() {
                crate::$file::$test(crate::place::Place::database().await).await;
            }
        )*}
    };
}

on_both! {
    commits::a_session_opens_once_and_moves_on_one_version_at_a_time,
    commits::a_request_id_and_a_nonce_are_used_once_in_a_session,
    commits::a_commit_that_is_refused_writes_nothing_and_spares_its_group,
    commits::closing_finishes_what_was_begun_and_takes_no_more,
    reads::records_are_found_by_session_request_and_verdict,
    reads::approvals_are_found_in_each_way,
    reads::any_text_comes_back_as_it_was,
    races::writers_that_cross_lose_no_update,
    races::no_step_lands_after_the_memo_that_it_read_has_changed,
    races::whoever_follows_by_number_skips_nothing,
    races::a_new_store_is_set_up_once_and_a_newer_one_refused,
    races::only_a_guardian_or_a_copy_sets_a_database_up,
    console::records_are_searched_a_page_at_a_time,
    console::sessions_are_listed_counted_and_verified,
    console::a_ticket_holds_at_every_guardian_until_it_is_voided,
    evidence::a_record_can_be_proved_and_pruned,
    evidence::a_copy_taken_meanwhile_verifies_and_remembers_everything,
}
