//! Line icons on a 24-unit grid.

use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Alert,
    Analysis,
    ArrowRight,
    Calendar,
    Check,
    ChevronLeft,
    ChevronRight,
    Clock,
    Close,
    Code,
    Column,
    Compare,
    Copy,
    Dash,
    Database,
    Download,
    Exposure,
    Fit,
    Folder,
    History,
    Home,
    Info,
    Lineage,
    Menu,
    Minus,
    Model,
    Monitor,
    Moon,
    Play,
    Plus,
    Refresh,
    Search,
    Settings,
    Stop,
    Sun,
    Table,
    Test,
    Trash,
    Upload,
    User,
    Wrench,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::Alert => "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
            Self::Analysis => "M4 4v16h16M8.5 16v-4M13 16V7M17.5 16v-6",
            Self::ArrowRight => "M4 12h16M14 6l6 6-6 6",
            Self::Calendar => "M4 6h16v14H4zM4 10.5h16M8 3.5v4M16 3.5v4",
            Self::Check => "m5 12.5 4.5 4.5L19 7.5",
            Self::ChevronLeft => "m15 6-6 6 6 6",
            Self::ChevronRight => "m9 6 6 6-6 6",
            Self::Clock => "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 7v5l3.5 2",
            Self::Close => "m6 6 12 12M18 6 6 18",
            Self::Code => "m8 7-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
            Self::Column => "M4 4h16v16H4zM9.5 4v16M14.5 4v16",
            Self::Compare => "M4 8h14M14.5 4.5 18 8l-3.5 3.5M20 16H6M9.5 12.5 6 16l3.5 3.5",
            Self::Copy => "M9 9h11v11H9zM15 5.5V4H4v11h1.5",
            Self::Dash => "M8 12h8",
            Self::Database => "M4 6a8 3 0 1 0 16 0A8 3 0 1 0 4 6v12a8 3 0 0 0 16 0V6M4 12a8 3 0 0 0 16 0",
            Self::Download => "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M4 16v4h16v-4",
            Self::Exposure => "M3 4h18v12H3zM8 20l4-4 4 4M7.5 12l3-3 2.5 2 3.5-3.5",
            Self::Fit => "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
            Self::Folder => "M3 5h6.5l2 3H21v11H3z",
            Self::History => "M4 12a8.5 8.5 0 1 0 2.5-6L4 8.5M4 4v4.5h4.5M12.5 8v4l3 2",
            Self::Home => "M4 4h7v9H4zM14 4h6v5h-6zM14 12h6v8h-6zM4 16h7v4H4z",
            Self::Info => "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 11v5.5M12 7.7v.1",
            Self::Lineage => "M2.5 9.5h6v5h-6zM15.5 3.5h6v5h-6zM15.5 15.5h6v5h-6zM8.5 12H12M15.5 6H12v12h3.5",
            Self::Menu => "M4 7h16M4 12h16M4 17h16",
            Self::Minus => "M5 12h14",
            Self::Model => "m12 3 8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
            Self::Monitor => "M3 5h18v11H3zM8 20h8M12 16v4",
            Self::Moon => "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5",
            Self::Play => "M7 4.5v15L19 12z",
            Self::Plus => "M5 12h14M12 5v14",
            Self::Refresh => "M20 12a8 8 0 1 1-2.4-5.7L20 8.5M20 4v4.5h-4.5",
            Self::Search => "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0M16 16l4.5 4.5",
            Self::Settings => "M4 7h9M17 7h3M13 4.5h4v5h-4zM4 17h3M11 17h9M7 14.5h4v5H7z",
            Self::Stop => "M6 6h12v12H6z",
            Self::Sun => {
                "M8 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0M12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2\
                 M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4"
            }
            Self::Table => "M3.5 5h17v14h-17zM3.5 10h17M3.5 14.5h17M9.5 10v9",
            Self::Test => "m12 3 7.5 3v6c0 4.5-3.5 7.5-7.5 9-4-1.5-7.5-4.5-7.5-9V6zM9 12l2.2 2.2L15 10",
            Self::Trash => "M4 7h16M9.5 7V4h5v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
            Self::Upload => "M12 16V5M7.5 9 12 4.5 16.5 9M4 16v4h16v-4",
            Self::User => "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4.5 20.5a7.5 5.5 0 0 1 15 0",
            Self::Wrench => {
                "M20.5 7.5a5.5 5.5 0 0 1-7.5 5.6L6 20.5 3.5 18l7.4-7a5.5 5.5 0 0 1 5.6-7.5L14 7l3 3z"
            }
        }
    }
}

/// Decoration beside a label: screen readers skip it.
pub fn icon(icon: Icon) -> AnyView {
    view! {
        <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
            <path d=icon.path() />
        </svg>
    }
    .into_any()
}
