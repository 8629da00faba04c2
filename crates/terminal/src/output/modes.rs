//! The terminal modes that a child has changed, and how to change them back.

/// DEC private modes, and whether each is on in a fresh terminal.
const PRIVATE_MODES: [(u32, bool); 18] = [
    (2026, false), // synchronised output; first, so that the rest shows
    (1, false),    // application cursor keys
    (5, false),    // reverse video
    (7, true),     // wrapping
    (9, false),    // mouse: X10
    (25, true),    // visible cursor
    (66, false),   // application keypad
    (1000, false), // mouse: clicks
    (1002, false), // mouse: drags
    (1003, false), // mouse: all motion
    (1004, false), // focus reports
    (1005, false), // mouse encoding: UTF-8
    (1006, false), // mouse encoding: SGR
    (1015, false), // mouse encoding: urxvt
    (1016, false), // mouse encoding: pixels
    (2004, false), // bracketed paste
    (2031, false), // colour scheme reports
    (2048, false), // size reports
];

/// One screen's stack of kitty keyboard flags.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
struct Keyboard {
    pushed: u32,
    /// Flags were set with nothing pushed, so popping does not undo them.
    base_changed: bool,
}

impl Keyboard {
    fn undo(self) -> String {
        let pop = if self.pushed > 0 { format!("\x1b[<{}u", self.pushed) } else { String::new() };
        pop + if self.base_changed { "\x1b[=0u" } else { "" }
    }
}

/// Every field says how the terminal differs from a fresh one.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(super) struct Modes {
    private: [bool; PRIVATE_MODES.len()],
    /// The mode by which the alternate screen was entered.
    alternate: Option<u32>,
    main_keyboard: Keyboard,
    alternate_keyboard: Keyboard,
    modify_other_keys: bool,
    scroll_region: bool,
    rendition: bool,
    cursor_shape: bool,
    insert: bool,
    keypad: bool,
    line_drawing: bool,
    hyperlink: bool,
    progress: bool,
}

impl Modes {
    /// Notes `ESC intermediates last`.
    pub(super) fn escape(&mut self, intermediates: &[u8], last: u8) {
        match (intermediates, last) {
            (b"", b'c') => *self = Self::default(),
            (b"", b'=' | b'>') => self.keypad = last == b'=',
            (b"(", _) => self.line_drawing = last != b'B',
            _ => {}
        }
    }

    /// Notes `CSI parameters last`.
    pub(super) fn control(&mut self, parameters: &[u8], last: u8) {
        match (parameters, last) {
            ([b'>', rest @ ..], b'm' | b'n') => {
                let mut numbers = numbers(rest);
                if matches!(numbers.next(), Some(4)) || rest.is_empty() {
                    self.modify_other_keys = numbers.next().is_some_and(|level| level > 0);
                }
            }
            ([] | [b'0'..=b';', ..], b'm') => self.rendition = !matches!(parameters, b"" | b"0"),
            ([b'?', rest @ ..], b'h' | b'l') => {
                numbers(rest).for_each(|mode| self.set_private(mode, last == b'h'));
            }
            (b"4", b'h' | b'l') => self.insert = last == b'h',
            ([b'>', ..], b'u') => self.keyboard().pushed = self.keyboard().pushed.saturating_add(1),
            ([b'<', rest @ ..], b'u') => {
                let count = first(rest).max(1);
                self.keyboard().pushed = self.keyboard().pushed.saturating_sub(count);
            }
            ([b'=', rest @ ..], b'u') if self.keyboard().pushed == 0 => {
                self.keyboard().base_changed = !matches!(rest, b"" | b"0" | b"0;1");
            }
            ([] | [.., b'0'..=b';'], b'r') if !parameters.starts_with(b"?") => {
                self.scroll_region = numbers(parameters).any(|line| line > 0);
            }
            ([shape @ .., b' '], b'q') => self.cursor_shape = first(shape) > 0,
            _ => {}
        }
    }

    /// Notes `OSC text`.
    pub(super) fn command(&mut self, text: &[u8]) {
        if let Some(link) = text.strip_prefix(b"8;") {
            self.hyperlink = link.splitn(2, |&byte| byte == b';').nth(1) != Some(b"");
        } else if let Some(state) = text.strip_prefix(b"9;4;") {
            self.progress = first(state) > 0;
        }
    }

    pub(super) fn is_on_alternate_screen(&self) -> bool {
        self.alternate.is_some()
    }

    /// The sequences that make the terminal fresh again, and no others.
    pub(super) fn undo(&self) -> String {
        let mut out = String::new();
        for (&(mode, on), _) in PRIVATE_MODES.iter().zip(self.private).filter(|entry| entry.1) {
            out += &format!("\x1b[?{mode}{}", if on { 'h' } else { 'l' });
        }
        // A screen's keyboard flags can only be changed from that screen.
        let keyboard = self.alternate_keyboard.undo();
        match self.alternate {
            Some(mode) => out += &format!("{keyboard}\x1b[?{mode}l"),
            None if !keyboard.is_empty() => out += &format!("\x1b[?1049h{keyboard}\x1b[?1049l"),
            None => {}
        }
        out += &self.main_keyboard.undo();
        let rest = [
            (self.modify_other_keys, "\x1b[>4m"),
            // Resetting the region sends the cursor home, hence the save and restore.
            (self.scroll_region, "\x1b7\x1b[r\x1b8"),
            (self.rendition, "\x1b[0m"),
            (self.cursor_shape, "\x1b[0 q"),
            (self.insert, "\x1b[4l"),
            (self.keypad, "\x1b>"),
            (self.line_drawing, "\x1b(B"),
            (self.hyperlink, "\x1b]8;;\x1b\\"),
            (self.progress, "\x1b]9;4;0\x1b\\"),
        ];
        out.extend(rest.into_iter().filter_map(|(changed, undo)| changed.then_some(undo)));
        out
    }

    fn set_private(&mut self, mode: u32, on: bool) {
        if matches!(mode, 47 | 1047 | 1049) {
            self.alternate = on.then_some(mode);
        } else if let Some(index) = PRIVATE_MODES.iter().position(|entry| entry.0 == mode) {
            self.private[index] = on != PRIVATE_MODES[index].1;
        }
    }

    fn keyboard(&mut self) -> &mut Keyboard {
        match self.alternate {
            Some(_) => &mut self.alternate_keyboard,
            None => &mut self.main_keyboard,
        }
    }
}

/// A parameter that is missing or not a number counts as 0, as it does for terminals.
fn numbers(parameters: &[u8]) -> impl Iterator<Item = u32> {
    let number = |digits| str::from_utf8(digits).ok()?.parse().ok();
    parameters.split(|&byte| byte == b';').map(move |digits| number(digits).unwrap_or(0))
}

fn first(parameters: &[u8]) -> u32 {
    numbers(parameters).next().unwrap_or(0)
}
