//! The ways to show an alert. Its text is always passed as data, never inside a script.

use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{Alert, Kind};
use crate::host::Platform;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channel {
    NotifySend,
    TerminalNotifier,
    AppleScript,
    Toast,
    Terminal,
}

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;
type Programs<'a> = &'a dyn Fn(&str) -> bool;

/// `wanted` is the `channel` option.
pub fn choose(
    wanted: &str,
    platform: Platform,
    variable: Variables,
    has: Programs,
) -> Option<Channel> {
    let any = |names: &[&str]| names.iter().any(|name| variable(name).is_some());
    let insists = wanted == "desktop";
    let has_bus = || {
        variable("XDG_RUNTIME_DIR")
            .is_some_and(|folder| std::path::Path::new(&folder).join("bus").exists())
    };
    let has_desktop =
        || insists || any(&["DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"]) || has_bus();
    Some(match platform {
        _ if wanted == "none" => return None,
        _ if wanted == "terminal"
            || (!insists && any(&["SSH_CONNECTION", "SSH_TTY", "SSH_CLIENT"])) =>
        {
            Channel::Terminal
        }
        Platform::Windows => Channel::Toast,
        Platform::MacOs if has("terminal-notifier") => Channel::TerminalNotifier,
        Platform::MacOs => Channel::AppleScript,
        Platform::Linux if any(&["WSL_DISTRO_NAME", "WSL_INTEROP"]) && has("powershell.exe") => {
            Channel::Toast
        }
        Platform::Linux if has_desktop() && has("notify-send") => Channel::NotifySend,
        Platform::Linux => Channel::Terminal,
    })
}

const APPLE_SCRIPT: [&str; 3] =
    ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

/// Leaves the toast in `$xml`. It has no double quotes, which Windows would have to escape.
const TOAST_TEXT: &str = "$xml = '<toast><visual><binding template=''ToastGeneric''><text>' + \
    [Security.SecurityElement]::Escape($env:HOOKCTL_TITLE) + '</text><text>' + \
    [Security.SecurityElement]::Escape($env:HOOKCTL_TEXT) + '</text></binding></visual><audio silent=''true''/></toast>'";
/// A toast needs a registered application, so it goes out under PowerShell's.
const TOAST_SHOW: &str = "$document = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom, ContentType = WindowsRuntime]::new(); \
    $document.LoadXml($xml); \
    [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]::CreateToastNotifier(\
    '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe').Show(\
    [Windows.UI.Notifications.ToastNotification, Windows.UI.Notifications, ContentType = WindowsRuntime]::new($document))";

fn words<'a>(program: &str, args: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(program);
    command.args(args);
    command
}

fn powershell(script: &str) -> Command {
    words("powershell.exe", ["-NoProfile", "-NonInteractive", "-Command", script])
}

pub fn command(channel: Channel, alert: &Alert) -> Option<Command> {
    let (title, text) = (alert.title(), alert.text.as_str());
    Some(match channel {
        Channel::Terminal => return None,
        Channel::NotifySend => {
            // notify-send undoes backslash escapes in the body, and the daemon reads it as markup.
            let body = super::without_markup(&text.replace('\\', "\\\\"));
            let icon = if alert.is_urgent() {
                "--icon=dialog-warning"
            } else {
                "--icon=dialog-information"
            };
            words("notify-send", ["--app-name=Claude Code", icon, "--", &title, &body])
        }
        // terminal-notifier drops one leading backslash, and without it misreads a leading bracket or dash.
        Channel::TerminalNotifier => {
            words("terminal-notifier", ["-title", &title, "-message", &format!("\\{text} ")])
        }
        Channel::AppleScript => words(
            "osascript",
            APPLE_SCRIPT.iter().flat_map(|line| ["-e", line]).chain(["--", &title, text]),
        ),
        Channel::Toast => {
            let mut command = powershell(&format!("{TOAST_TEXT}; {TOAST_SHOW}"));
            // WSL passes to Windows only the variables that WSLENV names.
            command.envs([
                ("HOOKCTL_TITLE", title.as_str()),
                ("HOOKCTL_TEXT", text),
                ("WSLENV", "HOOKCTL_TITLE:HOOKCTL_TEXT"),
            ]);
            command
        }
    })
}

pub fn sound(channel: Channel, kind: Kind, has: Programs) -> Option<Command> {
    let (freedesktop, macos, windows) = match kind {
        Kind::Finished => ("complete", "Glass", "tada"),
        Kind::SubagentFinished => ("bell", "Tink", "ding"),
        Kind::Failed => ("dialog-error", "Basso", "chord"),
        Kind::NeedsPermission => ("message-new-instant", "Ping", "notify"),
        Kind::NeedsInput => ("message", "Pop", "chimes"),
    };
    match channel {
        Channel::Terminal => None,
        Channel::TerminalNotifier | Channel::AppleScript => {
            Some(words("afplay", [&*format!("/System/Library/Sounds/{macos}.aiff")]))
        }
        Channel::Toast => Some(powershell(&format!(
            "(New-Object Media.SoundPlayer ($env:windir + '\\Media\\{windows}.wav')).PlaySync()"
        ))),
        Channel::NotifySend => match ["paplay", "pw-play"].into_iter().find(|player| has(player)) {
            Some(player) => Some(words(
                player,
                [&*format!("/usr/share/sounds/freedesktop/stereo/{freedesktop}.oga")],
            )),
            None => Some(words("canberra-gtk-play", ["-i", freedesktop])),
        },
    }
}

/// The escape sequence that this terminal turns into an alert. The text has no control characters.
pub fn sequence(alert: &Alert, with_bell: bool, variable: Variables) -> String {
    let terminal = variable("TERM").unwrap_or_default();
    let (title, text) = (alert.title(), &alert.text);
    let line = if text.is_empty() { title.clone() } else { format!("{title} - {text}") };
    let sequence = if terminal.contains("kitty") {
        format!("\x1b]99;;{line}\x1b\\")
    } else if terminal.starts_with("rxvt") || terminal.starts_with("foot") {
        format!("\x1b]777;notify;{};{}\x07", title.replace(';', ","), text.replace(';', ","))
    } else {
        format!("\x1b]9;{line}\x07")
    };
    sequence + if with_bell { "\x07" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::among;

    #[test]
    fn the_channel_follows_the_machine() {
        use Platform::*;
        for (platform, variables, programs, expected) in [
            (Linux, "DISPLAY", "notify-send", Channel::NotifySend),
            (Linux, "DISPLAY SSH_TTY", "notify-send", Channel::Terminal),
            (Linux, "", "notify-send", Channel::Terminal),
            (Linux, "DISPLAY", "", Channel::Terminal),
            (Linux, "DISPLAY WSL_DISTRO_NAME", "notify-send powershell.exe", Channel::Toast),
            (MacOs, "", "terminal-notifier", Channel::TerminalNotifier),
            (MacOs, "", "", Channel::AppleScript),
            (Windows, "", "", Channel::Toast),
        ] {
            let chosen = choose(
                "auto",
                platform,
                &|name| among(name, variables).then(|| "1".into()),
                &|name| among(name, programs),
            );
            assert_eq!(chosen, Some(expected), "{platform:?} {variables}");
        }
    }

    #[test]
    fn text_never_becomes_part_of_a_script() {
        let alert = Alert {
            kind: Kind::Finished,
            project: "p".into(),
            branch: None,
            text: "\" & (do shell script \"x\") '$(y)".into(),
        };
        let apple = command(Channel::AppleScript, &alert).unwrap();
        let args: Vec<_> = apple.get_args().collect();
        assert_eq!(args[6..], ["--", "Claude finished: p", &alert.text]);
        assert!(
            command(Channel::Toast, &alert)
                .unwrap()
                .get_args()
                .all(|arg| !arg.to_string_lossy().contains("$(y)"))
        );
    }
}
