//! Algorithms that read a map: closest points, rays and paths.

mod funnel;
mod map_query;
mod raycast;
mod search;

pub(crate) use funnel::first_corner;
pub(crate) use map_query::MapQuery;
