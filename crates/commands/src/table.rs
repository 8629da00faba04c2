//! Text in columns.

use anstream::adapter::strip_str;
use unicode_width::UnicodeWidthStr;

/// How many columns `text` takes, whatever its styles.
pub(crate) fn width(text: &str) -> usize {
    strip_str(text).map(UnicodeWidthStr::width).sum()
}

/// A line for each row, with the cells of a column starting in one place.
pub(crate) fn align(rows: &[Vec<String>]) -> Vec<String> {
    let widest =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|it| width(it)).max();
    let widths: Vec<_> = (0..).map_while(widest).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).filter(|&(_, &widest)| widest > 0);
        let cells =
            cells.map(|(cell, widest)| format!("{cell}{:1$}", "", widest - width(cell) + 2));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Puts spaces before the cells of these `columns`, so that they end in one place.
pub(crate) fn align_right(rows: &mut [Vec<String>], columns: std::ops::Range<usize>) {
    for column in columns {
        let widest = rows.iter().map(|row| width(&row[column])).max().unwrap_or(0);
        for row in &mut *rows {
            row[column] = " ".repeat(widest - width(&row[column])) + &row[column];
        }
    }
}

#[test]
fn styles_take_no_room_wide_letters_take_two_and_an_empty_column_takes_none() {
    let rows = [["\x1b[31ma\x1b[0m", "", "1"], ["日本", "", ""]]
        .map(|row| row.map(str::to_owned).to_vec());
    assert_eq!(align(&rows), ["\x1b[31ma\x1b[0m     1", "日本"]);
}
