//! The pages and the picture that are made from the program. `UPDATE_DOCS=1` rewrites them.

use std::fmt::Write;

use hookctl::{doctor, recipes, runtime};

use crate::support::assert_current;
use crate::support::terminal::Terminal;

const GENERATED: &str = "<!-- Made by `UPDATE_DOCS=1 cargo test docs`. -->\n";

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

#[test]
fn the_page_of_rules_is_current() {
    let mut page = format!(
        "{GENERATED}# What the doctor finds\n\n[My hook won't fire](troubleshooting.md) explains the severities and the repairs.\n"
    );
    for (title, rules) in doctor::rules::GROUPS {
        write!(page, "\n## {title}\n\n| rule | finds |\n|---|---|\n").unwrap();
        rules
            .iter()
            .for_each(|rule| writeln!(page, "| `{}` | {} |", rule.name, cell(rule.finds)).unwrap());
    }
    assert_current("docs/rules.md", &page);
}

#[test]
fn the_page_of_recipes_is_current() {
    let mut page = format!(
        "{GENERATED}# Recipes\n\nInstall one with `hookctl add NAME --set KEY=VALUE`. Adding it again changes the options that you name and\nkeeps the \
         others; an empty value resets one. [How recipes work](how-recipes-work.md) has the details.\n"
    );
    for recipe in recipes::all_built_in() {
        let hooks: Vec<_> = recipe
            .hooks
            .iter()
            .map(|hook| {
                format!(
                    "`{}`{}",
                    hook.event(),
                    hook.matcher
                        .as_ref()
                        .map_or(String::new(), |matcher| format!(" (`{matcher}`)"))
                )
            })
            .collect();
        write!(
            page,
            "\n## {}\n\n{}. {}\n\nEvents: {}.\n",
            recipe.name,
            recipe.summary,
            recipe.description,
            hooks.join(", ")
        )
        .unwrap();
        page += if recipe.options.is_empty() {
            ""
        } else {
            "\n| option | takes | default | |\n|---|---|---|---|\n"
        };
        for option in &recipe.options {
            writeln!(
                page,
                "| `{}` | {} | {} | {} |",
                option.name(),
                option.takes(),
                option.default_values().join(", "),
                cell(&option.help).replace('*', "\\*")
            )
            .unwrap();
        }
        for (index, rule) in
            runtime::guard::rules_of(&recipe.name).unwrap_or_default().iter().enumerate()
        {
            page += if index == 0 { "\n| rule | default | stops |\n|---|---|---|\n" } else { "" };
            writeln!(
                page,
                "| `{}` | {} | {} |",
                rule.name,
                rule.level.name(),
                rule.stops.replace('*', "\\*")
            )
            .unwrap();
        }
    }
    assert_current("docs/recipes.md", &page);
}

#[test]
fn the_picture_is_current() {
    let sandbox = crate::tui::busy();
    let mut terminal = Terminal::open(&sandbox, "", 104, 22);
    terminal.shows("? keys").keys("jjjjjjjjjj").shows("always empty").settled();
    assert_current("docs/hookctl.svg", &as_svg(&terminal.screen()));
}

fn as_svg(screen: &vt100::Screen) -> String {
    const CELL: (u16, u16) = (9, 18);
    const BACKGROUND: &str = "#16181d";
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (width, height) = ((columns + 2) * CELL.0, (rows + 1) * CELL.1);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\" font-size=\"15\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for row in 0..rows {
        let cells: Vec<_> =
            (0..columns).map(|column| (column, screen.cell(row, column).unwrap())).collect();
        let look = |cell: &vt100::Cell| (cell.fgcolor(), cell.bold(), cell.dim(), cell.inverse());
        for run in cells.chunk_by(|a, b| look(a.1) == look(b.1)) {
            let (first, cell) = run[0];
            let (x, y) = ((first + 1) * CELL.0, row * CELL.1 + 9);
            let mut colour = match cell.fgcolor() {
                vt100::Color::Idx(1) => "#ff7b72",
                vt100::Color::Idx(2) => "#7ee787",
                vt100::Color::Idx(3) => "#e3b341",
                vt100::Color::Idx(6) => "#56d4dd",
                _ if cell.dim() => "#7d8590",
                _ => "#dde3ea",
            };
            if cell.inverse() {
                writeln!(
                    svg,
                    "<rect x=\"{x}\" y=\"{y}\" width=\"{}\" height=\"{}\" fill=\"{colour}\"/>",
                    run.len() as u16 * CELL.0,
                    CELL.1
                )
                .unwrap();
                colour = BACKGROUND;
            }
            let weight = if cell.bold() { " font-weight=\"bold\"" } else { "" };
            for word in run
                .split(|(_, cell)| cell.contents().trim().is_empty())
                .filter(|word| !word.is_empty())
            {
                let text = word
                    .iter()
                    .map(|(_, cell)| cell.contents())
                    .collect::<String>()
                    .replace('&', "&amp;")
                    .replace('<', "&lt;");
                let (x, length) = ((word[0].0 + 1) * CELL.0, word.len() as u16 * CELL.0);
                writeln!(svg, "<text x=\"{x}\" y=\"{}\" textLength=\"{length}\" fill=\"{colour}\"{weight}>{text}</text>", y + 14).unwrap();
            }
        }
    }
    svg + "</svg>\n"
}
