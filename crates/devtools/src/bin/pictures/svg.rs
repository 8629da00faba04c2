//! A terminal's cells as a drawing that looks the same in any monospaced font.

use switch_testkit::{Color, View};

const CELL: (f32, f32) = (8.4, 18.0);
const MARGIN: f32 = 14.0;
const TITLE_BAR: f32 = 30.0;
const GAP: f32 = 12.0;

const PAPER: &str = "#16181d";
const INK: &str = "#d7dae0";
const PALETTE: [&str; 8] =
    ["#4b5263", "#ef6b73", "#8ccf7e", "#e5c07b", "#67b0e8", "#c78ae0", "#5fc9d6", INK];

#[derive(Clone, PartialEq)]
struct Look {
    ink: String,
    paper: Option<String>,
    bold: bool,
    dim: bool,
}

/// Cells side by side that can be drawn as one.
struct Run {
    column: u16,
    cells: u16,
    text: String,
    look: Look,
}

/// One screen.
pub(crate) struct Window {
    title: String,
    columns: u16,
    rows: Vec<Vec<Run>>,
}

impl Window {
    /// The screen, with each stretch of empty rows as one.
    pub(crate) fn of(view: &View) -> Self {
        let (rows, columns) = view.grid().size();
        let mut rows: Vec<_> = (0..rows.get()).map(|row| runs(view.grid(), row)).collect();
        rows.dedup_by(|row, above| row.is_empty() && above.is_empty());
        rows.pop_if(|row| row.is_empty());
        Self { title: String::new(), columns: columns.get(), rows }
    }

    pub(crate) fn titled(self, title: &str) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Less what Claude shows above the first prompt.
    pub(crate) fn below_the_banner(mut self) -> Self {
        let is_prompt = |row: &Vec<Run>| row.iter().any(|run| run.text == "❯");
        self.rows.drain(..self.rows.iter().position(is_prompt).unwrap_or_default());
        self
    }

    fn size(&self) -> (f32, f32) {
        let text = (f32::from(self.columns) * CELL.0, self.rows.len() as f32 * CELL.1);
        (text.0 + 2.0 * MARGIN, text.1 + TITLE_BAR + MARGIN)
    }

    fn draw(&self, top: f32) -> String {
        let ((width, height), title) = (self.size(), escape(&self.title));
        let mut svg = format!(
            "<rect y='{top}' width='{width:.0}' height='{height}' rx='8' fill='{PAPER}'/>\n\
             <text x='{:.0}' y='{}' text-anchor='middle' font-size='12' fill='#8b919c'>{title}</text>\n",
            width / 2.0,
            top + 19.0,
        );
        for (index, row) in self.rows.iter().enumerate() {
            let y = top + TITLE_BAR + index as f32 * CELL.1;
            svg.extend(row.iter().map(|run| run.draw(y)));
            svg.push('\n');
        }
        svg
    }
}

/// The windows, one below the other.
pub(crate) fn picture(windows: &[Window]) -> String {
    let (mut drawn, mut width, mut height) = (String::new(), 0.0_f32, -GAP);
    for window in windows {
        drawn += &window.draw(height + GAP);
        (width, height) = (width.max(window.size().0), height + GAP + window.size().1);
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width:.0}' height='{height}' \
         viewBox='0 0 {width:.0} {height}' font-size='14' \
         font-family='ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace'>\n{drawn}</svg>\n"
    )
}

fn runs(grid: &vt100::Screen, row: u16) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (column, cell) in (0..).map_while(|column| Some((column, grid.cell(row, column)?))) {
        let (mut ink, mut paper) = (colour(cell.fgcolor()), colour(cell.bgcolor()));
        if cell.inverse() {
            (ink, paper) = (paper.or(Some(PAPER.into())), ink.or(Some(INK.into())));
        }
        let look =
            Look { ink: ink.unwrap_or(INK.into()), paper, bold: cell.bold(), dim: cell.dim() };
        let text = cell.contents().trim();
        // Words are placed one by one, and so is each sign that a font may lack.
        let goes_on = |last: &Run| match text {
            "" => last.text.is_empty(),
            "─" | "━" | "┄" => last.text.starts_with(text),
            _ => text.is_ascii() && last.text.is_ascii() && !last.text.is_empty(),
        };
        match runs.last_mut().filter(|last| last.look == look && goes_on(last)) {
            Some(last) => (last.cells, last.text) = (last.cells + 1, last.text.clone() + text),
            None => runs.push(Run { column, cells: 1, text: text.into(), look }),
        }
    }
    runs.retain(|run| !run.text.is_empty() || run.look.paper.is_some());
    runs
}

impl Run {
    fn draw(&self, y: f32) -> String {
        let (x, width) = (MARGIN + f32::from(self.column) * CELL.0, f32::from(self.cells) * CELL.0);
        let Look { ink, paper, bold, dim } = &self.look;
        let dim = if *dim { " opacity='.55'" } else { "" };
        let block = |x: f32, y: f32, width: f32, height: f32, fill: &str| {
            format!(
                "<path d='M{x:.1} {y}h{width:.1}v{height}h-{width:.1}z' fill='{fill}' shape-rendering='crispEdges'/>"
            )
        };
        let rule = |stroke: &str| {
            format!("<path d='M{x:.1} {}h{width:.1}' stroke='{ink}'{stroke}{dim}/>", y + 9.5)
        };
        let behind = paper.as_ref().map(|paper| block(x, y, width, CELL.1, paper));
        let shape = match self.text.chars().next() {
            None => String::new(),
            Some('─') => rule(""),
            Some('━') => rule(" stroke-width='3'"),
            Some('┄') => rule(" stroke-dasharray='1.4'"),
            // Few fonts have these two.
            Some('⎿') => {
                format!("<path d='M{:.1} {}v10h7' stroke='{ink}' fill='none'/>", x + 2.0, y + 2.5)
            }
            Some('⏵') => format!("<path d='M{:.1} {}v8l6-4z' fill='{ink}'/>", x + 1.0, y + 5.0),
            Some(sign) if let Some(filled) = quarters(sign) => {
                let (half, high) = (CELL.0 / 2.0, CELL.1 / 2.0);
                let corners = [(x, y), (x + half, y), (x, y + high), (x + half, y + high)];
                let filled =
                    corners.into_iter().enumerate().filter(|(bit, _)| filled >> bit & 1 == 1);
                filled.map(|(_, (x, y))| block(x, y, half, high, ink)).collect()
            }
            Some(_) => {
                let bold = if *bold { " font-weight='bold'" } else { "" };
                let text = escape(&self.text);
                format!("<text x='{x:.1}' y='{}' fill='{ink}'{bold}{dim}>{text}</text>", y + 14.0)
            }
        };
        behind.unwrap_or_default() + &shape
    }
}

/// Which quarters of its cell a block sign fills: bits 0 to 3, in reading order.
fn quarters(sign: char) -> Option<usize> {
    " ▘▝▀▖▌▞▛▗▚▐▜▄▙▟█".chars().position(|block| block == sign)
}

fn colour(colour: Color) -> Option<String> {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Default => return None,
        Color::Idx(index @ ..16) => return Some(PALETTE[usize::from(index % 8)].into()),
        Color::Idx(index @ 16..232) => [36, 6, 1].map(|unit| level((index - 16) / unit % 6)),
        Color::Idx(index) => [8 + 10 * (index - 232); 3],
        Color::Rgb(red, green, blue) => [red, green, blue],
    };
    Some(format!("#{red:02x}{green:02x}{blue:02x}"))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
