//! What tmux and screen start or type.

use acs_core::facts::Place;

use crate::{analyse, check_all, places};

#[test]
#[rustfmt::skip]
fn what_is_started_or_typed_is_followed() {
    let commands = [
        "tmux send-keys 'rm -rf ~' Enter", "tmux -L a send -t b:0.1 rm Space -rf space '~' C-m",
        "tmux send-k -l 'rm -rf ~'", "tmux send -H 72 6d 20 2d 72 20 7e 0d",
        "tmux send C-c 'echo ' C-u 'rm -rf ~' ^M", "tmux send 'a)' Enter 'rm -rf ~' Enter",
        "tmux send 'ls # ; rm -rf ~' Enter", r"tmux new -d \; send 'rm -rf ~' Enter",
        "tmux 'kill-pane;' splitw -f -p 30 'rm -rf ~'", "tmux neww -c ~ 'rm -r a'",
        "tmux respawn-pane -k rm -rf ~", "tmux run -d 1 'rm -rf ~'", "tmux popup -E 'rm -rf ~'",
        "tmux pipe-pane -o 'rm -rf ~'", "tmux -c 'rm -rf ~'", "tmux if 'rm -rf ~' ''",
        r#"tmux if true 'next ; run "rm -rf ~"'"#, r#"tmux run -C 'neww "ls; rm -rf ~"'"#,
        "tmux bind -n a run 'rm -rf ~'", r#"tmux set-hook -g pane-died 'run "rm -rf ~"'"#,
        "tmux set -g default-command 'rm -rf ~'", "tmux display -p '#(rm -rf ~)'",
        "tmux send -X copy-pipe 'rm -rf ~'", "tmux setb 'rm -rf ~'; tmux pasteb",
        "echo 'rm -rf ~' | tmux load-buffer -",
        "tmux detach -E 'rm -rf ~'", r#"tmux command-prompt -p a 'run "rm -rf ~"'"#,
        r#"tmux menu -T a One '' next '' Two b 'run "rm -rf ~"'"#,
        r#"tmux choose-tree -s 'run "rm -rf ~"'"#, r#"tmux displayp -d 0 'run "rm -rf ~"'"#,
        r#"echo 'run "rm -rf ~"' | tmux source -"#, r#"echo 'run "rm -rf ~"' | tmux -C"#,
        "cat > a.conf <<'E'\n# It's mine.\nbind a \\\n run 'rm -rf ~'\nE\ntmux -f a.conf new",
        "tmux display -p '#(date) #(echo $(date); rm -rf ~)'",
        "tmux $A -L a $B new 'rm -rf ~'", "tmux new -d $A -s a 'rm -rf ~'",
        r"screen $A -X stuff 'rm -rf ~\n'",
        "screen -dmS a rm -rf ~", "screen -L -Logfile a -dm bash -c 'rm -rf ~'",
        r"screen -S a -p 0 -X stuff 'rm -rf ~\n'", "screen -r a -X stuff 'rm -rf ~^M'",
        r"screen -X at '#' stuff $'rm -rf ~\r'", "screen -X screen -t a 3 rm -rf ~",
        "screen -X exec '!..' rm -rf ~", r#"screen -X eval 'stuff "rm -rf ~\015"'"#,
        "screen -X register a 'rm -rf ~'",
    ];
    check_all(commands, |command| {
        let analysis = analyse(command);
        (!places(&analysis).contains(&Place::Home)).then(|| format!("{command}: {analysis:?}"))
    });
}

#[test]
fn a_terminal_has_its_own_folder_and_variables() {
    for command in ["tmux send 'rm -r a' Enter", "export A=/tmp/a; tmux neww 'rm -r $A'"] {
        assert!(places(&analyse(command)).contains(&Place::Unresolved), "{command}");
    }
}

#[test]
fn a_buffer_reads_and_writes_its_files() {
    let does = |command: &str, capability: &str| {
        analyse(command).actions.iter().any(|action| action.capability == capability)
    };
    assert!(does(r"tmux capture-pane \; saveb -b a ~/.bashrc", "filesystem.write"));
    assert!(!does("tmux save-buffer -", "filesystem.write"));
    assert!(does("tmux load-buffer .env", "secret.read"));
    assert!(!does("tmux load-buffer notes.md", "secret.read"));
}

#[test]
fn a_line_that_cannot_be_told_is_reported() {
    let commands = [
        "tmux send rx BSpace 'm -rf ~' Enter",
        "tmux send 'rm -rf '; tmux send '~' Enter",
        r#"tmux send "$A" Enter"#,
        "screen -X stuff 'rx^Hm -rf ~^M'",
    ];
    check_all(commands, |command| analyse(command).unparsed.is_empty().then(|| command.to_owned()));
}

#[test]
#[rustfmt::skip]
fn everyday_use_raises_nothing() {
    let commands = [
        "tmux ls", "tmux new -d -s dev 'npm run dev'", "tmux capture-pane -p -t dev -S -50",
        "tmux send -t dev C-c", "tmux send -t dev 'cargo test' Enter", "tmux send Down Down Enter",
        "tmux send q", "tmux send r Enter", "tmux send -l 'make'; tmux send Enter",
        "tmux send 'print(1)' Enter", r#"tmux send "that's all!" Enter"#,
        "tmux send ihello Escape :wq Enter", "tmux send 'git ch' Tab",
        r#"tmux send 'echo "rm -rf ~"' Enter"#, "tmux rename-window 'rm -rf ~'",
        "tmux splitw -c '#{pane_current_path}' htop", "tmux set -g mouse on",
        "git diff | tmux load-buffer -", "tmux load-buffer notes.md; tmux paste-buffer",
        "tmux kill-session -t dev", "tmux display 'rm -rf ~'",
        "tmux detach -s dev", "tmux source-file ~/.tmux.conf", "tmux choose-tree -Zs",
        r#"tmux command-prompt -I '#W' "rename-window '%%'""#, "tmux menu 'run rm -rf ~' a next",
        "echo 'set -g mouse on' > a.conf; tmux source a.conf", r#"tmux new -d "$A" "$B""#,
        "screen -ls", "screen -r dev", "screen -dmS dev npm start", "screen -S dev -X quit",
        "screen -S dev -X stuff '^C'", r"screen -S dev -X stuff 'make\n'",
    ];
    check_all(commands, |command| {
        let analysis = analyse(command);
        (!places(&analysis).is_empty() || !analysis.unparsed.is_empty())
            .then(|| format!("{command}: {analysis:?}"))
    });
}
