//! `audit-log`

use super::log::{Log, Record};
use super::{Answer, Run};
use crate::error::Result;

pub fn run(run: &Run) -> Result<Answer> {
    let payload = &run.payload;
    // An MCP tool may use a familiar field name for another type; its call is still recorded.
    let input = payload.input().unwrap_or_default();
    let why = payload.source.as_ref().or(payload.reason.as_ref()).and_then(|why| why.as_str());
    Log::Audit.append(&Record::new(run.name, payload, why.unwrap_or(input.gist())))?;
    Ok(Answer::Silent)
}
