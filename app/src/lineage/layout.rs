//! Places a graph in left-to-right layers with few crossings.

pub const CARD_WIDTH: f64 = 152.0;
pub const CARD_HEIGHT: f64 = 60.0;
const LAYER_GAP: f64 = 48.0;
const ROW_GAP: f64 = 20.0;
/// Taller layers wrap into several columns, so that the whole still fits a screen.
const TALLEST_LAYER: usize = 48;
/// Past this many lanes, long edges are drawn straight instead of being led between the cards.
const MOST_LANES: usize = 4000;
const SWEEPS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The middle of each card's left side.
    pub cards: Vec<Point>,
    /// For each edge, where it enters each layer that it crosses.
    pub lanes: Vec<Vec<Point>>,
    pub width: f64,
    pub height: f64,
}

/// Cards come first among the slots; the rest are lanes.
struct Slots {
    layer: Vec<usize>,
    before: Vec<Vec<usize>>,
    after: Vec<Vec<usize>>,
}

pub fn arrange(cards: usize, edges: &[(usize, usize)]) -> Layout {
    let layer = assign_layers(cards, edges);
    let is_crowded = group_by_layer(&layer).iter().any(|layer| layer.len() > TALLEST_LAYER);
    let crossed = |&(from, to): &(usize, usize)| layer[from] + 1..layer[to];
    let has_lanes = !is_crowded && edges.iter().map(|edge| crossed(edge).len()).sum::<usize>() <= MOST_LANES;

    let mut slots =
        Slots { layer: layer.clone(), before: vec![Vec::new(); cards], after: vec![Vec::new(); cards] };
    let lanes: Vec<Vec<usize>> =
        edges.iter().map(|edge| slots.connect(*edge, if has_lanes { crossed(edge) } else { 0..0 })).collect();
    let layers = order(&slots);
    let mut points = if is_crowded { wrap(&layers, cards) } else { align(&layers, &slots, cards) };

    let top = points.iter().map(|point| point.y).fold(f64::INFINITY, f64::min) - CARD_HEIGHT / 2.0;
    for point in &mut points {
        point.y = (point.y - top).round();
    }
    Layout {
        lanes: lanes.iter().map(|lanes| lanes.iter().map(|lane| points[*lane]).collect()).collect(),
        width: points.iter().map(|point| point.x + CARD_WIDTH).fold(0.0, f64::max),
        height: points.iter().map(|point| point.y + CARD_HEIGHT / 2.0).fold(0.0, f64::max),
        cards: points.into_iter().take(cards).collect(),
    }
}

impl Slots {
    fn connect(&mut self, (from, to): (usize, usize), crossed: std::ops::Range<usize>) -> Vec<usize> {
        let lanes: Vec<usize> = (self.layer.len()..).take(crossed.len()).collect();
        self.layer.extend(crossed);
        self.before.resize(self.layer.len(), Vec::new());
        self.after.resize(self.layer.len(), Vec::new());
        let mut previous = from;
        for &next in lanes.iter().chain([&to]) {
            if self.layer[previous] < self.layer[next] {
                self.after[previous].push(next);
                self.before[next].push(previous);
            }
            previous = next;
        }
        lanes
    }
}

/// Folded folders can depend on each other; the edges that close such a cycle point backwards.
fn assign_layers(cards: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut children = vec![Vec::new(); cards];
    let mut waiting = vec![0_usize; cards];
    for &(from, to) in edges {
        children[from].push(to);
        waiting[to] += 1;
    }
    let roots: Vec<usize> = (0..cards).filter(|card| waiting[*card] == 0).collect();
    let (mut layer, mut placed, mut ready) = (vec![0_usize; cards], vec![false; cards], roots.clone());
    for _ in 0..cards {
        let least_blocked = || (0..cards).filter(|card| !placed[*card]).min_by_key(|card| waiting[*card]);
        let Some(card) = ready.pop().or_else(least_blocked) else { break };
        placed[card] = true;
        for &child in children[card].iter().filter(|child| !placed[**child]) {
            layer[child] = layer[child].max(layer[card] + 1);
            waiting[child] -= 1;
            if waiting[child] == 0 {
                ready.push(child);
            }
        }
    }
    // A root sits just before its nearest reader rather than at the far left.
    for root in roots {
        layer[root] = children[root].iter().map(|child| layer[*child].saturating_sub(1)).min().unwrap_or(0);
    }
    layer
}

fn group_by_layer(layer: &[usize]) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); layer.iter().max().map_or(0, |last| last + 1)];
    for (slot, layer) in layer.iter().enumerate() {
        layers[*layer].push(slot);
    }
    layers
}

/// One sweep's layers in its direction, and the neighbours that it has already passed.
fn sweep(number: usize, layers: usize, slots: &Slots) -> (Vec<usize>, &[Vec<usize>]) {
    if number.is_multiple_of(2) {
        ((0..layers).collect(), &slots.before)
    } else {
        ((0..layers).rev().collect(), &slots.after)
    }
}

fn mean(neighbours: &[usize], value: &[f64]) -> Option<f64> {
    let sum: f64 = neighbours.iter().map(|slot| value[*slot]).sum();
    (!neighbours.is_empty()).then(|| sum / neighbours.len() as f64)
}

/// Sorts each layer by the mean rank of its neighbours, back and forth, and keeps the best order.
fn order(slots: &Slots) -> Vec<Vec<usize>> {
    let mut layers = group_by_layer(&slots.layer);
    let mut rank = vec![0.0; slots.layer.len()];
    let rank_layer = |layer: &[usize], rank: &mut [f64]| {
        for (at, slot) in layer.iter().enumerate() {
            rank[*slot] = (at as f64 + 0.5) / layer.len() as f64;
        }
    };
    for layer in &layers {
        rank_layer(layer, &mut rank);
    }
    let mut best = (crossings(&layers, slots, &rank), layers.clone());
    for number in 0..SWEEPS {
        let (sequence, passed) = sweep(number, layers.len(), slots);
        for at in sequence {
            for &slot in &layers[at] {
                rank[slot] = mean(&passed[slot], &rank).unwrap_or(rank[slot]);
            }
            layers[at].sort_by(|a, b| rank[*a].total_cmp(&rank[*b]));
            rank_layer(&layers[at], &mut rank);
        }
        let count = crossings(&layers, slots, &rank);
        if count < best.0 {
            best = (count, layers.clone());
        }
    }
    best.1
}

/// Two edges cross when their ends are in opposite orders.
fn crossings(layers: &[Vec<usize>], slots: &Slots, rank: &[f64]) -> usize {
    let mut count = 0;
    for layer in layers {
        let mut ends: Vec<f64> = Vec::new();
        for &slot in layer {
            let own = slots.after[slot].iter().map(|next| rank[*next]);
            count +=
                own.clone().map(|end| ends.len() - ends.partition_point(|seen| *seen <= end)).sum::<usize>();
            for end in own {
                ends.insert(ends.partition_point(|seen| *seen <= end), end);
            }
        }
    }
    count
}

/// Moves each slot as near to its neighbours as the order and the gaps allow.
fn align(layers: &[Vec<usize>], slots: &Slots, cards: usize) -> Vec<Point> {
    let height = |slot: usize| ROW_GAP + if slot < cards { CARD_HEIGHT } else { 0.0 };
    let mut y = vec![0.0; slots.layer.len()];
    for number in 0..=SWEEPS {
        let (sequence, passed) = sweep(number, layers.len(), slots);
        for layer in sequence.into_iter().map(|at| &layers[at]) {
            let mut bottom = 0.0;
            let mut stack = |slot: &usize| {
                bottom += height(*slot);
                bottom - height(*slot) / 2.0
            };
            let stacked: Vec<f64> = layer.iter().map(&mut stack).collect();
            let wanted = |slot: usize| {
                mean(&passed[slot], &y).or_else(|| mean(&slots.after[slot], &y)).unwrap_or(y[slot])
            };
            let shifts = never_decreasing(layer.iter().zip(&stacked).map(|(slot, at)| wanted(*slot) - at));
            for ((slot, at), shift) in layer.iter().zip(stacked).zip(shifts) {
                y[*slot] = at + shift;
            }
        }
    }
    let point = |(layer, y): (&usize, f64)| Point { x: *layer as f64 * (CARD_WIDTH + LAYER_GAP), y };
    slots.layer.iter().zip(y).map(point).collect()
}

/// The nearest sequence that never decreases: neighbours out of order share their mean.
fn never_decreasing(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut pools: Vec<(f64, usize)> = Vec::new();
    for value in values {
        let (mut sum, mut count) = (value, 1);
        while let Some(last) = pools.pop_if(|(other, size)| *other / *size as f64 > sum / count as f64) {
            sum += last.0;
            count += last.1;
        }
        pools.push((sum, count));
    }
    pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count)).collect()
}

/// Lays each layer out as a centred block of columns.
fn wrap(layers: &[Vec<usize>], cards: usize) -> Vec<Point> {
    let most_rows = (cards * 3 / 2).isqrt().max(TALLEST_LAYER / 2);
    let mut points = vec![Point::default(); cards];
    let mut left = 0.0;
    for layer in layers.iter().filter(|layer| !layer.is_empty()) {
        let columns = layer.len().div_ceil(most_rows);
        let rows = layer.len().div_ceil(columns);
        for (at, card) in layer.iter().enumerate() {
            points[*card] = Point {
                x: left + (at % columns) as f64 * (CARD_WIDTH + 2.0 * ROW_GAP),
                y: ((at / columns) as f64 - rows as f64 / 2.0) * (CARD_HEIGHT + ROW_GAP),
            };
        }
        left += columns as f64 * (CARD_WIDTH + 2.0 * ROW_GAP) + 5.0 * LAYER_GAP;
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_no_overlap(layout: &Layout) {
        for (at, a) in layout.cards.iter().enumerate() {
            for b in &layout.cards[..at] {
                assert!((a.x - b.x).abs() >= CARD_WIDTH || (a.y - b.y).abs() >= CARD_HEIGHT, "{a:?} {b:?}");
            }
        }
    }

    #[test]
    fn untangles_edges_that_need_not_cross() {
        let edges = [(0, 5), (1, 4), (2, 3), (3, 6), (4, 6), (5, 6)];
        let layout = arrange(7, &edges);
        let above = |a: usize, b: usize| layout.cards[a].y < layout.cards[b].y;
        assert_eq!((above(0, 1), above(1, 2)), (above(5, 4), above(4, 3)));
        assert!(edges.iter().all(|(from, to)| layout.cards[*from].x < layout.cards[*to].x));
        assert_no_overlap(&layout);
    }

    #[test]
    fn leads_a_long_edge_around_the_cards_between() {
        let layout = arrange(3, &[(0, 1), (1, 2), (0, 2)]);
        assert!((layout.lanes[2][0].y - layout.cards[1].y).abs() > CARD_HEIGHT / 2.0);
    }

    #[test]
    fn wraps_five_hundred_neighbours_into_a_block() {
        let layout = arrange(501, &(1..=500).map(|child| (0, child)).collect::<Vec<_>>());
        assert!(layout.height < layout.width);
        assert_no_overlap(&layout);
    }

    #[test]
    fn places_every_card_of_a_cycle() {
        let layout = arrange(3, &[(0, 1), (1, 2), (2, 0)]);
        assert_eq!(layout.cards.len(), 3);
        assert_no_overlap(&layout);
    }
}
