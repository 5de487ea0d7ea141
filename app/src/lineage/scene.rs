//! A laid-out graph as SVG text.
//!
//! Thousands of cards are far quicker to draw as one string than as reactive views, and the same string is
//! the exported file. Its attributes are the light theme, which the page's styles override.

use std::fmt::Write as _;

use super::camera::Area;
use super::graph::{Direction, FOLDER, Graph};
use super::layout::{CARD_HEIGHT, CARD_WIDTH, Layout, Point, arrange};
use super::lens::Colouring;
use crate::ui::Tone;

const LINE_CHARACTERS: usize = 17;

#[derive(Debug, Default, PartialEq)]
pub struct Scene {
    pub graph: Graph,
    pub layout: Layout,
}

/// How much is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Plain blocks and straight lines, for a view too distant to read.
    Blocks,
    /// Whole cards, of those in the area.
    Cards(Area),
}

/// A node with everything above and below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Paths {
    pub node: usize,
    above: Vec<bool>,
    below: Vec<bool>,
}

impl Paths {
    pub fn through(graph: &Graph, node: usize) -> Self {
        let reach = |direction| graph.reach(node, direction, usize::MAX);
        Self { node, above: reach(Direction::Upstream), below: reach(Direction::Downstream) }
    }

    fn has_node(&self, node: usize) -> bool {
        self.above[node] || self.below[node]
    }

    fn has_edge(&self, (parent, child): (usize, usize)) -> bool {
        self.above[child] || self.below[parent]
    }
}

impl Scene {
    pub fn new(graph: Graph) -> Self {
        Self { layout: arrange(graph.nodes.len(), &graph.edges), graph }
    }

    pub fn centre_of(&self, node: usize) -> Point {
        let card = self.layout.cards[node];
        Point { x: card.x + CARD_WIDTH / 2.0, y: card.y }
    }

    pub fn node_at(&self, point: Point) -> Option<usize> {
        self.layout.cards.iter().position(|card| {
            (card.x..=card.x + CARD_WIDTH).contains(&point.x) && (card.y - point.y).abs() <= CARD_HEIGHT / 2.0
        })
    }

    /// The nearest card in a direction, preferring those straight ahead.
    pub fn neighbour(&self, node: usize, towards: Point) -> Option<usize> {
        let from = self.layout.cards[node];
        let cost = |card: &Point| {
            let (x, y) = (card.x - from.x, card.y - from.y);
            let (ahead, aside) = (x * towards.x + y * towards.y, (x * towards.y - y * towards.x).abs());
            (ahead > 0.0).then_some(ahead + 2.0 * aside)
        };
        let costs = self.layout.cards.iter().enumerate().filter_map(|(at, card)| Some((at, cost(card)?)));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
    }

    /// Everything, or only what lies on `paths`.
    pub fn draw(&self, colouring: &Colouring, detail: Detail, paths: Option<&Paths>) -> String {
        let mut svg = String::from(r##"<path class="edges" fill="none" stroke="#a9b5c2" d=""##);
        for (edge, lanes) in self.graph.edges.iter().zip(&self.layout.lanes) {
            if paths.is_none_or(|paths| paths.has_edge(*edge)) {
                self.edge(&mut svg, *edge, lanes, detail);
            }
        }
        svg.push_str(r#""/>"#);
        let nodes =
            (0..self.graph.nodes.len()).filter(|node| paths.is_none_or(|paths| paths.has_node(*node)));
        match detail {
            Detail::Blocks => svg.push_str(&self.blocks(colouring, nodes)),
            Detail::Cards(area) => {
                for node in nodes.filter(|node| area.contains(self.centre_of(*node))) {
                    self.card(&mut svg, node, colouring.legend[colouring.group_of[node]].1);
                }
            }
        }
        if let Some(paths) = paths {
            let Point { x, y } = self.layout.cards[paths.node];
            let y = y - CARD_HEIGHT / 2.0;
            let _ = write!(
                svg,
                r#"<rect class="ring" x="{x}" y="{y}" width="{CARD_WIDTH}" height="{CARD_HEIGHT}" rx="7"/>"#
            );
            health_mark(&mut svg, self.graph.nodes[paths.node].health, Point { x, y });
        }
        svg
    }

    /// One path for each colour.
    pub fn blocks(&self, colouring: &Colouring, nodes: impl Iterator<Item = usize>) -> String {
        let mut outlines = vec![String::new(); colouring.legend.len()];
        for node in nodes {
            let Point { x, y } = self.layout.cards[node];
            let outline = &mut outlines[colouring.group_of[node]];
            let _ = write!(
                outline,
                "M{} {}h{CARD_WIDTH}v{CARD_HEIGHT}h-{CARD_WIDTH}z",
                whole(x),
                whole(y - CARD_HEIGHT / 2.0)
            );
        }
        colouring.legend.iter().zip(outlines).fold(String::new(), |mut svg, ((_, colour), outline)| {
            let _ = write!(svg, r#"<path fill="{colour}" d="{outline}"/>"#);
            svg
        })
    }

    pub fn export(&self, colouring: &Colouring) -> String {
        let area = Area::around(&self.layout);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="{}" width="{}" height="{}" font-family="sans-serif">{}</svg>"#,
            area.view_box(),
            area.width,
            area.height,
            self.draw(colouring, Detail::Cards(area), None)
        )
    }

    fn edge(&self, svg: &mut String, (parent, child): (usize, usize), lanes: &[Point], detail: Detail) {
        let (start, end) = (self.layout.cards[parent], self.layout.cards[child]);
        if matches!(detail, Detail::Cards(area) if !area.contains(start) && !area.contains(end)) {
            return;
        }
        let (mut x, mut y) = (whole(start.x + CARD_WIDTH), whole(start.y));
        let _ = write!(svg, "M{x} {y}");
        for (at, next) in lanes.iter().chain([&end]).enumerate() {
            let (to_x, to_y) = (whole(next.x), whole(next.y));
            let bend = ((to_x - x) / 2).max(24);
            let _ = match detail {
                Detail::Blocks => write!(svg, "L{to_x} {to_y}"),
                Detail::Cards(_) => write!(svg, "C{} {y} {} {to_y} {to_x} {to_y}", x + bend, to_x - bend),
            };
            if at < lanes.len() {
                let _ = write!(svg, "h{CARD_WIDTH}");
            }
            (x, y) = (whole(next.x + CARD_WIDTH), to_y);
        }
    }

    fn card(&self, svg: &mut String, at: usize, colour: &str) {
        let (node, Point { x, y }) = (&self.graph.nodes[at], self.layout.cards[at]);
        let (top, is_folder) = (y - CARD_HEIGHT / 2.0, node.kind == FOLDER);
        let _ = write!(
            svg,
            r#"<g class="node" data-node="{}" transform="translate({x} {top})">"#,
            escape(&node.id)
        );
        let _ = write!(svg, "<title>{}</title>", escape(&node.label));
        for offset in if is_folder { &[4, 0][..] } else { &[0] } {
            let _ = write!(
                svg,
                r##"<rect class="face" x="{offset}" y="{offset}" width="{CARD_WIDTH}" height="{CARD_HEIGHT}" rx="7" fill="#fff" stroke="#c5ced8"/>"##
            );
        }
        let (first, second) = two_lines(&node.label);
        let (name_y, caption_y) = if second.is_empty() { (27, 43) } else { (19, 51) };
        let _ = write!(
            svg,
            r##"<rect x="6" y="8" width="4" height="44" rx="2" fill="{colour}"/>
                <text class="name" x="16" y="{name_y}" font-size="13" font-weight="600" fill="#16202b"
                >{}<tspan x="16" dy="15">{}</tspan></text>
                <text class="caption" x="16" y="{caption_y}" font-size="11.5" fill="#556373">{}</text>"##,
            escape(first),
            escape(&second),
            escape(&node.caption),
        );
        health_mark(svg, node.health, Point::default());
        for (hidden, x, anchor) in
            [(node.hidden_parents, -5.0, "end"), (node.hidden_children, CARD_WIDTH + 5.0, "start")]
        {
            if hidden > 0 {
                let _ = write!(
                    svg,
                    r##"<text class="caption" x="{x}" y="15" font-size="11" fill="#556373" text-anchor="{anchor}">+{hidden}</text>"##
                );
            }
        }
        svg.push_str("</g>");
    }
}

/// On the top right of the card whose top left is `corner`.
fn health_mark(svg: &mut String, health: Tone, corner: Point) {
    let (fill, symbol) = match health {
        Tone::Bad => ("#e0434e", "M-2.5-2.5l5 5m0-5l-5 5"),
        Tone::Warn => ("#c8861e", "M0-3.5v4m0 2.5v.5"),
        _ => return,
    };
    let (x, y) = (corner.x + CARD_WIDTH - 6.0, corner.y + 1.0);
    let _ = write!(
        svg,
        r##"<g transform="translate({x} {y})"><circle r="8" fill="{fill}"/><path d="{symbol}" stroke="#fff" stroke-width="1.7" stroke-linecap="round"/></g>"##
    );
}

/// Integers print many times faster than floats.
#[expect(clippy::cast_possible_truncation, reason = "a layout is far smaller than an i32")]
fn whole(coordinate: f64) -> i32 {
    coordinate as i32
}

/// Breaks after a separator where it can. Related models tend to differ at the ends of their names, so
/// what does not fit is taken from the middle.
fn two_lines(label: &str) -> (&str, String) {
    let Some((limit, _)) = label.char_indices().nth(LINE_CHARACTERS) else { return (label, String::new()) };
    let after_separator = label[..limit].rfind(['_', '.', '/']).map(|at| at + 1);
    let fits = |at: &usize| label[*at..].chars().count() <= LINE_CHARACTERS;
    let (first, rest) = label.split_at(after_separator.filter(fits).unwrap_or(limit));
    match rest.chars().count().saturating_sub(LINE_CHARACTERS) {
        0 => (first, rest.to_owned()),
        excess => (first, std::iter::once('…').chain(rest.chars().skip(excess + 1)).collect()),
    }
}

fn escape(text: &str) -> std::borrow::Cow<'_, str> {
    html_escape::encode_double_quoted_attribute(text)
}
