//! A client's breakpoints. One that names its script by a URL is set in each script with that URL, as those come.

use std::collections::BTreeMap;

use ferrite_js_core::debug::{BreakpointId, Location, ScriptId};
use ferrite_js_core::{Context, Error, Result};
use serde_json::{Value as Json, json};

use super::debugger::{Script, location_in, location_of, location_to_json};
use super::runtime::Runtime;
use super::session::{Answer, text};

struct Breakpoint {
    /// The parameters that the client gave.
    request: Json,
    /// Where it has been set in the engine. While breakpoints are inactive, the engine has none.
    places: Vec<(Option<BreakpointId>, Location)>,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    by_name: BTreeMap<String, Breakpoint>,
    count: u64,
    are_inactive: bool,
    /// For `continueToLocation`. It lasts until the next pause.
    temporary: Option<BreakpointId>,
}

impl Breakpoint {
    fn is_for(&self, cx: &mut Context, runtime: &mut Runtime, script: &Script) -> bool {
        let mut matches = |pattern| runtime.matches(cx, pattern, &script.url).unwrap_or(false);
        self.request["url"] == *script.url
            || self.request["url"] == *script.name
            || self.request["scriptHash"] == *script.hash
            || self.request["urlRegex"].as_str().is_some_and(&mut matches)
    }

    /// Sets it at the first statement from `location` on, and gives where that is.
    fn set(&mut self, cx: &mut Context, location: Location, is_active: bool) -> Result<Option<Json>> {
        let condition = self.request["condition"].as_str().filter(|condition| !condition.is_empty());
        let Some((id, actual)) = cx.debugging().set_breakpoint(location, condition)? else { return Ok(None) };
        if !is_active {
            cx.debugging().remove_breakpoint(id)?;
        }
        self.places.push((is_active.then_some(id), actual));
        Ok(Some(location_to_json(actual)))
    }

    fn set_in(&mut self, cx: &mut Context, script: ScriptId, is_active: bool) -> Option<Json> {
        self.set(cx, location_in(script, &self.request), is_active).ok().flatten()
    }

    /// Takes it out of the engine, and gives where it was.
    fn clear(&mut self, cx: &mut Context) -> Result<Vec<Location>> {
        self.places
            .iter()
            .filter_map(|place| place.0)
            .try_for_each(|id| cx.debugging().remove_breakpoint(id))?;
        Ok(self.places.drain(..).map(|(_, location)| location).collect())
    }
}

impl Breakpoints {
    pub fn answer(
        &mut self,
        cx: &mut Context,
        runtime: &mut Runtime,
        scripts: &[Script],
        method: &str,
        params: &Json,
    ) -> Answer {
        let (mut new, is_active) =
            (Breakpoint { request: params.clone(), places: Vec::new() }, !self.are_inactive);
        Ok(Some(match method {
            "setBreakpointByUrl" => {
                let scripts: Vec<_> =
                    scripts.iter().filter(|script| new.is_for(cx, runtime, script)).collect();
                let locations: Json =
                    scripts.iter().filter_map(|script| new.set_in(cx, script.id, is_active)).collect();
                json!({ "breakpointId": self.add(new), "locations": locations })
            }
            "setBreakpoint" => {
                let actual = new.set(cx, location_of(&params["location"])?, is_active)?;
                let actual =
                    actual.ok_or_else(|| Error::new("there is no statement at or after that place"))?;
                json!({ "breakpointId": self.add(new), "actualLocation": actual })
            }
            "removeBreakpoint" => {
                self.by_name.remove(text(params, "breakpointId")?).map(|mut it| it.clear(cx)).transpose()?;
                json!({})
            }
            "setBreakpointsActive" => {
                self.are_inactive = params["active"] == false;
                for breakpoint in self.by_name.values_mut() {
                    for location in breakpoint.clear(cx)? {
                        breakpoint.set(cx, location, !self.are_inactive)?;
                    }
                }
                json!({})
            }
            _ => return Ok(None),
        }))
    }

    fn add(&mut self, breakpoint: Breakpoint) -> String {
        self.count += 1;
        self.by_name.insert(self.count.to_string(), breakpoint);
        self.count.to_string()
    }

    /// Sets those that are for a new script, and describes each.
    pub fn resolve_in(&mut self, cx: &mut Context, runtime: &mut Runtime, script: &Script) -> Vec<Json> {
        let resolve = |(name, breakpoint): (&String, &mut Breakpoint)| {
            let is_wanted = breakpoint.is_for(cx, runtime, script);
            let location = is_wanted.then(|| breakpoint.set_in(cx, script.id, !self.are_inactive))??;
            Some(json!({ "breakpointId": name, "location": location }))
        };
        self.by_name.iter_mut().filter_map(resolve).collect()
    }

    pub fn names_of(&self, hits: &[BreakpointId]) -> Json {
        let is_hit = |breakpoint: &Breakpoint| {
            breakpoint.places.iter().any(|place| place.0.is_some_and(|id| hits.contains(&id)))
        };
        self.by_name
            .iter()
            .filter(|(_, breakpoint)| is_hit(breakpoint))
            .map(|(name, _)| name.as_str())
            .collect()
    }

    pub fn set_temporary(&mut self, cx: &mut Context, location: Location) -> Result<()> {
        self.clear_temporary(cx)?;
        self.temporary = cx.debugging().set_breakpoint(location, None)?.map(|(id, _)| id);
        Ok(())
    }

    pub fn clear_temporary(&mut self, cx: &mut Context) -> Result<()> {
        self.temporary.take().map_or(Ok(()), |id| cx.debugging().remove_breakpoint(id))
    }
}
