//! What the pointers on the canvas mean: a click, a drag or a pinch.

use super::camera::Camera;
use super::layout::Point;

/// A pointer that travels fewer pixels than this has clicked.
const CLICK_TRAVEL: f64 = 5.0;

/// Places are in pixels from the middle of the canvas.
#[derive(Default)]
pub struct Gesture {
    /// The id and place of each pointer that is down.
    held: Vec<(i32, Point)>,
    has_moved: bool,
}

fn distance(a: Point, b: Point) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

impl Gesture {
    pub fn press(&mut self, pointer: i32, at: Point) {
        self.held.retain(|(id, _)| *id != pointer);
        self.has_moved = !self.held.is_empty();
        self.held.push((pointer, at));
    }

    /// Where the camera goes, if this moves it.
    pub fn slide(&mut self, pointer: i32, to: Point, camera: Camera) -> Option<Camera> {
        let other = self.held.iter().find(|(id, _)| *id != pointer).map(|(_, at)| *at);
        let (_, at) = self.held.iter_mut().find(|(id, _)| *id == pointer)?;
        self.has_moved |= distance(*at, to) > CLICK_TRAVEL;
        let from = self.has_moved.then(|| std::mem::replace(at, to))?;
        Some(match other {
            Some(other) => camera.zoomed(distance(to, other) / distance(from, other).max(1.0), other),
            None => camera.dragged(Point { x: to.x - from.x, y: to.y - from.y }),
        })
    }

    /// Returns whether it was a click.
    pub fn lift(&mut self, pointer: i32) -> bool {
        let was_held = self.held.iter().any(|(id, _)| *id == pointer);
        self.held.retain(|(id, _)| *id != pointer);
        was_held && !self.has_moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAMERA: Camera = Camera { centre: Point { x: 0.0, y: 0.0 }, scale: 0.5 };

    fn at(x: f64) -> Point {
        Point { x, y: 0.0 }
    }

    #[test]
    fn a_trembling_pointer_clicks_and_a_travelling_one_drags() {
        let mut gesture = Gesture::default();
        gesture.press(1, at(0.0));
        assert_eq!((gesture.slide(1, at(3.0), CAMERA), gesture.lift(1)), (None, true));
        gesture.press(1, at(0.0));
        assert_eq!(gesture.slide(1, at(10.0), CAMERA), Some(Camera { centre: at(-20.0), ..CAMERA }));
        assert!(!gesture.lift(1));
    }

    #[test]
    fn two_fingers_zoom_and_never_click() {
        let mut gesture = Gesture::default();
        gesture.press(1, at(0.0));
        gesture.press(2, at(50.0));
        assert_eq!(gesture.slide(2, at(100.0), CAMERA), Some(Camera { scale: 1.0, ..CAMERA }));
        assert!(!gesture.lift(2) && !gesture.lift(1));
    }
}
