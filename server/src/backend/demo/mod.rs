//! The server's side of the demo's button.

use tidemark_app::Problem;
use tidemark_app::demo::Demo;

use super::State;

impl Demo for State {
    fn simulate_day(&self) -> Result<(), Problem> {
        if !self.demo {
            return Err(Problem::not_found("Only the demo can simulate a day"));
        }
        self.workspace.warehouse().session().batch("select raw.simulate_day()")?;
        self.workspace.notify();
        Ok(())
    }
}
