//! The surface that pans and zooms.

use std::sync::Arc;

use leptos::ev::{KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use leptos::prelude::*;
use leptos::{ev, html};

use super::camera::{Area, Camera};
use super::gesture::Gesture;
use super::layout::Point;
use super::lens::Colouring;
use super::scene::{Detail, Paths, Scene};
use crate::ui::{Icon, icon};

/// Assumed until the browser has measured the canvas.
const USUAL_SCREEN: Point = Point { x: 1100.0, y: 620.0 };
/// Up to this many cards are always drawn whole.
const FEW_CARDS: usize = 400;
const READABLE_SCALE: f64 = 0.3;
const ZOOM_STEP: f64 = 1.4;

#[derive(Clone, Copy)]
struct Viewer {
    scene: Memo<Arc<Scene>>,
    element: NodeRef<html::Div>,
    screen: RwSignal<Point>,
    /// `None` fits the whole scene.
    moved: RwSignal<Option<Camera>>,
}

impl Viewer {
    fn camera(self) -> Camera {
        self.moved.get().unwrap_or_else(|| Camera::fitting(&self.scene.read().layout, self.screen.get()))
    }

    fn area(self) -> Area {
        self.camera().area(self.screen.get())
    }

    fn change(self, change: impl FnOnce(Camera) -> Camera) {
        self.moved.set(Some(change(untrack(|| self.camera()))));
    }

    fn measure(self) {
        if let Some(element) = self.element.get().filter(|element| element.client_width() > 0) {
            self.screen.set(Point { x: element.client_width().into(), y: element.client_height().into() });
        }
    }

    /// The pointer's distance from the middle of the canvas.
    fn offset(self, event: &MouseEvent) -> Point {
        self.element.get_untracked().map_or_else(Point::default, |element| offset_in(&element, event))
    }

    fn node_under(self, event: &MouseEvent) -> Option<usize> {
        self.scene.read_untracked().node_at(untrack(|| self.camera()).point_at(self.offset(event)))
    }

    fn detail(self) -> Detail {
        let scene = self.scene.read();
        if scene.graph.nodes.len() <= FEW_CARDS {
            Detail::Cards(Area::around(&scene.layout))
        } else if self.camera().scale < READABLE_SCALE {
            Detail::Blocks
        } else {
            Detail::Cards(self.area().padded())
        }
    }

    /// Returns the node that the key moves to.
    fn press(self, event: &KeyboardEvent, chosen: Option<usize>) -> Option<usize> {
        let (x, y) = match event.key().as_str() {
            "ArrowLeft" => (-1.0, 0.0),
            "ArrowRight" => (1.0, 0.0),
            "ArrowUp" => (0.0, -1.0),
            "ArrowDown" => (0.0, 1.0),
            other => {
                match other {
                    "+" | "=" => self.change(|camera| camera.zoomed(ZOOM_STEP, Point::default())),
                    "-" => self.change(|camera| camera.zoomed(1.0 / ZOOM_STEP, Point::default())),
                    "0" => self.moved.set(None),
                    _ => {}
                }
                return None;
            }
        };
        event.prevent_default();
        let scene = self.scene.get_untracked();
        let next = chosen.map_or((!scene.graph.nodes.is_empty()).then_some(0), |node| {
            scene.neighbour(node, Point { x, y })
        })?;
        let centre = scene.centre_of(next);
        if !untrack(|| self.area()).contains(centre) {
            self.change(|camera| Camera { centre, ..camera });
        }
        Some(next)
    }
}

fn offset_in(element: &web_sys::Element, event: &MouseEvent) -> Point {
    let bounds = element.get_bounding_client_rect();
    Point {
        x: f64::from(event.client_x()) - bounds.left() - bounds.width() / 2.0,
        y: f64::from(event.client_y()) - bounds.top() - bounds.height() / 2.0,
    }
}

#[component]
pub fn Canvas(
    scene: Memo<Arc<Scene>>,
    colouring: Memo<Colouring>,
    /// The node whose paths are highlighted.
    chosen: Memo<Option<usize>>,
    on_choose: Callback<Option<usize>>,
    on_open: Callback<usize>,
    /// For a small view inside a page: a click opens a node, and the wheel scrolls the page.
    #[prop(optional)]
    inset: bool,
    /// A panel that floats over the side away from the chosen node.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let viewer = Viewer {
        scene,
        element: NodeRef::new(),
        screen: RwSignal::new(USUAL_SCREEN),
        moved: RwSignal::new(None),
    };
    Effect::new(move || {
        viewer.measure();
        let listener = window_event_listener(ev::resize, move |_| untrack(|| viewer.measure()));
        on_cleanup(move || listener.remove());
    });
    // A change of health alone must not move the view.
    let shape = Memo::new(move |_| {
        scene.with(|scene| (scene.layout.width, scene.layout.height, scene.graph.nodes.len()))
    });
    Effect::watch(move || shape.get(), move |_, _, _| viewer.moved.set(None), false);

    let detail = Memo::new(move |_| viewer.detail());
    let paths = Memo::new(move |_| chosen.get().map(|node| Paths::through(&scene.read().graph, node)));
    let picture = move |paths: Option<&Paths>| scene.read().draw(&colouring.read(), detail.get(), paths);

    let gesture = StoredValue::new(Gesture::default());
    let on_down = move |event: PointerEvent| {
        // The last gesture may have ended outside the canvas.
        if event.is_primary() {
            gesture.set_value(Gesture::default());
        }
        if event.button() == 0 {
            gesture.write_value().press(event.pointer_id(), viewer.offset(&event));
        }
    };
    let on_move = move |event: PointerEvent| {
        let camera = untrack(|| viewer.camera());
        let slide = || gesture.write_value().slide(event.pointer_id(), viewer.offset(&event), camera);
        if let Some(camera) = (event.buttons() == 1).then(slide).flatten() {
            viewer.moved.set(Some(camera));
        }
    };
    let on_up = move |event: PointerEvent| {
        let is_click = gesture.write_value().lift(event.pointer_id());
        match viewer.node_under(&event) {
            Some(node) if is_click && inset => on_open.run(node),
            node if is_click && !inset => on_choose.run(node),
            _ => {}
        }
    };
    let on_wheel = move |event: WheelEvent| {
        if !inset || event.ctrl_key() {
            event.prevent_default();
            let factor = (-event.delta_y().clamp(-120.0, 120.0) / 400.0).exp();
            viewer.change(|camera| camera.zoomed(factor, viewer.offset(&event)));
        }
    };
    let on_key = move |event: KeyboardEvent| match (event.key().as_str(), chosen.get_untracked()) {
        ("Enter", Some(node)) => on_open.run(node),
        ("Escape", _) => on_choose.run(None),
        (_, chosen) => viewer.press(&event, chosen).into_iter().for_each(|node| on_choose.run(Some(node))),
    };
    let is_on_the_right = move || {
        let area = untrack(|| viewer.area());
        chosen.get().is_some_and(|node| scene.read().centre_of(node).x > area.left + area.width * 0.55)
    };
    view! {
        <div class="graph" class:inset=inset class:panel-left=is_on_the_right>
            <div
                class="graph-canvas"
                class:crowded=move || { scene.read().graph.nodes.len() > FEW_CARDS }
                node_ref=viewer.element
                tabindex="0"
                role="application"
                aria-label="Lineage graph. Arrow keys move between nodes, Enter opens one, plus and minus zoom."
                on:pointerdown=on_down
                on:pointermove=on_move
                on:pointerup=on_up
                on:dblclick=move |event| viewer.node_under(&event).into_iter().for_each(|node| on_open.run(node))
                on:wheel=on_wheel
                on:keydown=on_key
            >
                <svg viewBox=move || viewer.area().view_box()>
                    <g class:dimmed=move || { !inset && chosen.get().is_some() } inner_html=move || picture(None)></g>
                    <g class="paths" inner_html=move || paths.read().as_ref().map_or_default(|paths| picture(Some(paths)))></g>
                </svg>
            </div>
            {zoom_buttons(viewer)}
            {(!inset).then(|| minimap(viewer, colouring))}
            {children.map(|panel| panel())}
        </div>
    }
}

fn zoom_buttons(viewer: Viewer) -> AnyView {
    let button = move |label: &'static str, symbol, factor: Option<f64>| {
        let press = move |_| match factor {
            Some(factor) => viewer.change(|camera| camera.zoomed(factor, Point::default())),
            None => viewer.moved.set(None),
        };
        view! { <button class="button square" aria-label=label title=label on:click=press>{icon(symbol)}</button> }
    };
    view! {
        <div class="graph-zoom">
            {button("Zoom in", Icon::Plus, Some(ZOOM_STEP))}
            {button("Zoom out", Icon::Minus, Some(1.0 / ZOOM_STEP))}
            {button("Fit to screen", Icon::Fit, None)}
        </div>
    }
    .into_any()
}

fn minimap(viewer: Viewer, colouring: Memo<Colouring>) -> AnyView {
    let element = NodeRef::<html::Div>::new();
    let whole = move || Area::around(&viewer.scene.read().layout);
    let jump = move |event: PointerEvent| {
        let Some(element) = element.get_untracked().filter(|_| event.buttons() == 1) else { return };
        let size = Point { x: element.client_width().into(), y: element.client_height().into() };
        let centre = Camera::fitting(&viewer.scene.read_untracked().layout, size)
            .point_at(offset_in(&element, &event));
        viewer.change(|camera| Camera { centre, ..camera });
    };
    let blocks =
        move || viewer.scene.with(|scene| scene.blocks(&colouring.read(), 0..scene.graph.nodes.len()));
    let frame = move || {
        let Area { left, top, width, height } = viewer.area();
        format!("M{left:.0} {top:.0}h{width:.0}v{height:.0}h-{width:.0}z")
    };
    view! {
        <div class="graph-minimap" aria-hidden="true" node_ref=element on:pointerdown=jump on:pointermove=jump>
            <svg viewBox=move || whole().view_box()><g inner_html=blocks></g></svg>
            <svg viewBox=move || whole().view_box()><path class="frame" d=frame></path></svg>
        </div>
    }
    .into_any()
}
