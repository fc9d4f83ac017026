//! Tables and curves that a task prepares itself, for the terminal and the viewer alike.

use serde::Serialize;

use super::{Page, Style};

const WIDTH: usize = 72;
const HEIGHT: usize = 12;
const MARKS: [char; 6] = ['*', '.', '+', 'o', 'x', '#'];

#[derive(Serialize)]
pub struct Sheets {
    pub tables: Vec<Sheet>,
    pub curves: Vec<Curve>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Sheet {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// Cumulative returns, in percent. Each line has a value for each date.
#[derive(Serialize)]
pub struct Curve {
    pub title: String,
    pub dates: Vec<String>,
    pub lines: Vec<Series>,
}

#[derive(Serialize)]
pub struct Series {
    pub name: String,
    pub values: Vec<f64>,
}

impl Sheets {
    pub fn write(&self, style: Style) -> String {
        let mut page = Page::new(style);
        self.tables
            .iter()
            .for_each(|table| page.table(&table.title, &table.header, table.rows.clone()));
        self.curves
            .iter()
            .filter(|_| style == Style::Terminal)
            .for_each(|curve| curve.draw(&mut page));
        page.paragraphs(&self.notes);
        page.finish()
    }
}

impl Curve {
    fn draw(&self, page: &mut Page) {
        let values = || {
            self.lines
                .iter()
                .flat_map(|line| line.values.iter().copied())
        };
        let (low, high) = (values().fold(0.0, f64::min), values().fold(1e-9, f64::max));
        let mut grid = [[' '; WIDTH]; HEIGHT];
        let marked: Vec<_> = self.lines.iter().zip(MARKS.into_iter().cycle()).collect();
        for ((line, mark), column) in marked
            .iter()
            .rev()
            .flat_map(|line| (0..WIDTH).map(move |column| (line, column)))
        {
            let value = line.values[(column as f64 * (line.values.len() - 1) as f64
                / (WIDTH - 1) as f64)
                .round() as usize];
            grid[((high - value) / (high - low) * (HEIGHT - 1) as f64).round() as usize][column] =
                *mark;
        }
        page.heading(&format!(
            "{}: cumulative return ({})",
            self.title,
            marked
                .iter()
                .map(|(line, mark)| format!("{mark} {}", line.name))
                .collect::<Vec<_>>()
                .join(", ")
        ));
        for (index, row) in grid.iter().enumerate() {
            page.indented(
                1,
                format!(
                    "{:>7.1}% │{}",
                    high - (high - low) * index as f64 / (HEIGHT - 1) as f64,
                    String::from_iter(row)
                ),
            );
        }
        page.indented(
            6,
            format!(
                "{:<rest$}{}",
                self.dates[0],
                self.dates[self.dates.len() - 1],
                rest = WIDTH - 10
            ),
        );
    }
}
