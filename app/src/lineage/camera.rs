//! Which part of the layout is on the screen.

use super::layout::{Layout, Point};

const MARGIN: f64 = 32.0;
const SMALLEST_SCALE: f64 = 0.01;
const LARGEST_SCALE: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub centre: Point,
    /// Pixels for each unit of the layout.
    pub scale: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Camera {
    /// `screen` is the size of the canvas in pixels.
    pub fn fitting(layout: &Layout, screen: Point) -> Self {
        let whole = Area::around(layout);
        let scale = (screen.x / whole.width).min(screen.y / whole.height).clamp(SMALLEST_SCALE, 1.0);
        Self { centre: Point { x: layout.width / 2.0, y: layout.height / 2.0 }, scale }
    }

    pub fn area(self, screen: Point) -> Area {
        let (width, height) = (screen.x / self.scale, screen.y / self.scale);
        Area { left: self.centre.x - width / 2.0, top: self.centre.y - height / 2.0, width, height }
    }

    /// What lies `offset` pixels from the middle of the screen.
    pub fn point_at(self, offset: Point) -> Point {
        Point { x: self.centre.x + offset.x / self.scale, y: self.centre.y + offset.y / self.scale }
    }

    pub fn dragged(self, by: Point) -> Self {
        Self { centre: self.point_at(Point { x: -by.x, y: -by.y }), ..self }
    }

    /// What lies at `offset` stays there.
    pub fn zoomed(self, factor: f64, offset: Point) -> Self {
        let scale = (self.scale * factor).clamp(SMALLEST_SCALE, LARGEST_SCALE);
        Self { centre: self.point_at(offset), scale }.dragged(offset)
    }
}

impl Area {
    pub fn around(layout: &Layout) -> Self {
        Self {
            left: -MARGIN,
            top: -MARGIN,
            width: layout.width + 2.0 * MARGIN,
            height: layout.height + 2.0 * MARGIN,
        }
    }

    pub fn contains(self, point: Point) -> bool {
        (self.left..=self.left + self.width).contains(&point.x)
            && (self.top..=self.top + self.height).contains(&point.y)
    }

    /// Grown outwards to a coarse grid, so that a small move leaves it the same and nothing is drawn again.
    pub fn padded(self) -> Self {
        let step = (self.width.max(self.height) / 4.0).log2().ceil().exp2();
        let snap = |value: f64| (value / step).floor() * step;
        let (left, top) = (snap(self.left) - step, snap(self.top) - step);
        Self { left, top, width: snap(self.width) + 3.0 * step, height: snap(self.height) + 3.0 * step }
    }

    pub fn view_box(self) -> String {
        format!("{:.1} {:.1} {:.1} {:.1}", self.left, self.top, self.width, self.height)
    }
}
