//! One step of the agents that are awake. All choose their velocities from the same moment, and then all move.

use std::borrow::Cow;

use ridge_data::{AgentHandle, Bounds, NavMapHandle, Vec2, Vec3, digest};
use smallvec::SmallVec;

use crate::agents::Agent;
use crate::flat::flat;
use crate::grid::Grid;
use crate::steering::{next_target, note_crossing};
use crate::{AgentStatus, NavServer, REACH};

/// The most searches in a step, so that a change to a map does not stall a crowd's. The rest keep their old ways.
const SEARCHES: usize = 16;
/// The most others that one avoids, and for how many seconds ahead.
const NEIGHBOURS: usize = 8;
const HORIZON: f32 = 0.6;
/// When it is this many seconds behind the least progress that it expects, an agent begins to squeeze past
/// others, and after as many again it walks through them. So no jam lasts.
const PATIENCE: f32 = 2.0;

/// An agent as others see it.
#[derive(Clone, Copy)]
struct Figure {
    handle: AgentHandle,
    map: NavMapHandle,
    position: Vec3,
    velocity: Vec2,
    facing: Vec2,
    radius: f32,
    /// It does its share of avoiding.
    yields: bool,
    /// The goal that it has arrived at.
    reached: Option<Vec3>,
}

impl Agent {
    /// From 1 down to 0, as it loses patience.
    fn courtesy(&self) -> f32 {
        (2.0 - self.stalled / PATIENCE).clamp(0.0, 1.0)
    }

    fn figure(&self, handle: AgentHandle) -> Figure {
        let crate::AgentState { position, velocity, facing, goal, status } = self.state;
        let (yields, reached) = (status == AgentStatus::Walking, goal.filter(|_| status == AgentStatus::Arrived));
        Figure {
            handle,
            map: self.map,
            position,
            velocity: flat(velocity),
            facing,
            radius: self.desc.radius,
            yields,
            reached,
        }
    }

    /// How far beyond its own edge it looks for the edges of others.
    fn sight(&self) -> f32 {
        self.desc.radius + self.desc.speed * HORIZON
    }
}

/// The agents that are awake, and the greatest radius among them.
struct Crowd {
    grid: Grid<Figure>,
    widest: f32,
}

/// What holds an agent up, if anything does.
#[derive(Clone, Copy)]
enum Waiting {
    /// Someone in front is going the same way. It is for them to squeeze through, or the whole queue would collapse.
    InLine,
    InTraffic,
    /// Someone near by stands, and will not make way.
    InVain,
    /// Being jostled round and round a corner looks like progress at every step.
    AtCorner,
}

impl Waiting {
    /// The share of its speed with which an agent is content, and how fast it loses patience while it stands.
    fn temper(self) -> (f32, f32) {
        match self {
            Self::InLine => (0.02, 0.25),
            Self::InTraffic => (0.1, 1.0),
            Self::InVain => (0.3, 1.0),
            Self::AtCorner => (f32::INFINITY, 1.0),
        }
    }
}

/// What an agent has decided.
enum Move {
    Stand,
    Arrive,
    /// With the velocity that it would have liked.
    Walk {
        velocity: Vec2,
        wish: Vec2,
        waiting: Waiting,
    },
    TakeLink,
    Cross,
}

impl NavServer {
    pub(crate) fn step_agents(&mut self, seconds: f32) {
        let awake: Vec<_> = self.index.awake.iter().copied().collect();
        let mut stale: Vec<_> = awake.iter().filter_map(|&agent| Some((self.agents[agent].stale?, agent))).collect();
        stale.sort_unstable();
        stale.into_iter().take(SEARCHES).for_each(|(_, agent)| self.search_again(agent));

        let figures: Vec<_> = awake.iter().map(|&agent| self.agents[agent].figure(agent)).collect();
        let widest = figures.iter().map(|figure| figure.radius).fold(0.0, f32::max);
        // The squares suit the usual agent, so that one very fast one does not put a whole crowd into each.
        let mut reaches: Vec<_> = awake
            .iter()
            .map(|&agent| &self.agents[agent])
            .map(|agent| agent.sight() + 2.0 * agent.desc.radius)
            .collect();
        let side = *reaches.select_nth_unstable_by(awake.len() / 2, f32::total_cmp).1;
        let crowd = Crowd { grid: Grid::new(figures, side, |figure| figure.position), widest };
        let moves: Vec<_> = awake.iter().map(|&agent| self.decide(agent, &crowd, seconds)).collect();
        awake.into_iter().zip(moves).for_each(|(agent, decided)| self.carry_out(agent, decided, seconds));
    }

    fn search_again(&mut self, handle: AgentHandle) {
        let agent = &self.agents[handle];
        let legs = self.maps[agent.map].terrain().zip(agent.state.goal).map(|(terrain, goal)| {
            // A goal in a region that is now off is out of reach, and is not swapped for the ground beside that.
            let goal = terrain.mesh.nearest(goal, REACH, |_| true)?;
            terrain.search(agent.spot(), goal)
        });
        match legs {
            Some(Some(mut legs)) => self.give_leg(handle, Some(legs.swap_remove(0)), AgentStatus::Walking),
            Some(None) => self.give_leg(handle, None, AgentStatus::Unreachable),
            None => self.give_leg(handle, None, AgentStatus::Idle),
        }
    }

    fn decide(&self, handle: AgentHandle, crowd: &Crowd, seconds: f32) -> Move {
        let agent = &self.agents[handle];
        let (terrain, leg) = match (agent.state.status, self.maps[agent.map].terrain().zip(self.legs.find(handle))) {
            (AgentStatus::Crossing(_), _) => return Move::Cross,
            (AgentStatus::Walking, Some(way)) => way,
            _ => return Move::Stand,
        };
        let (target, is_end) = next_target(agent, terrain, leg);
        let (ahead, speed) = (flat(target - agent.state.position), agent.desc.speed);
        let left = leg.end.point - agent.state.position;
        match leg.link {
            _ if left.y.abs() > agent.desc.height / 2.0 || !is_end && left.length() > 0.05 => {}
            None if flat(left).length() <= agent.desc.arrival => return Move::Arrive,
            Some(_) if flat(left).length() <= agent.desc.radius => return Move::TakeLink,
            _ => {}
        }

        let neighbours = self.neighbours(handle, agent, crowd);
        let holds_goal = |(gap, other): &(f32, Figure)| {
            let shared = other
                .reached
                .zip(agent.state.goal)
                .is_some_and(|(a, b)| a.distance(b) < agent.desc.radius + other.radius);
            shared && *gap < agent.desc.radius / 2.0
        };
        let has_room = neighbours.iter().all(|other| other.0 > -agent.desc.radius / 4.0);
        let wish = ahead.normalize_or_zero() * if is_end { speed.min(ahead.length() / seconds) } else { speed };
        if leg.link.is_none() && neighbours.iter().any(holds_goal) {
            let backing_off = || avoid(handle, agent, Vec2::ZERO, &neighbours, seconds);
            let settles = has_room || agent.courtesy() < 1.0;
            return if settles {
                Move::Arrive
            } else {
                Move::Walk { velocity: backing_off(), wish, waiting: Waiting::InVain }
            };
        }
        let unhindered = neighbours.is_empty() || agent.courtesy() == 0.0;
        let velocity = if unhindered { wish } else { avoid(handle, agent, wish, &neighbours, seconds) };
        let way = wish.normalize_or_zero();
        let leads = |(gap, other): &(f32, Figure)| {
            let in_front = flat(other.position - agent.state.position).dot(way) > agent.desc.radius;
            in_front && *gap < agent.desc.radius && other.yields && other.facing.dot(way) > 0.5
        };
        let waiting = match () {
            () if !is_end && ahead.length() < agent.desc.radius / 2.0 => Waiting::AtCorner,
            () if neighbours.iter().any(leads) => Waiting::InLine,
            () if neighbours.iter().all(|other| other.1.yields) => Waiting::InTraffic,
            () => Waiting::InVain,
        };
        Move::Walk { velocity, wish, waiting }
    }

    /// The nearest others, each with the gap to it. Their order does not depend on how they were found.
    fn neighbours(
        &self,
        handle: AgentHandle,
        agent: &Agent,
        crowd: &Crowd,
    ) -> SmallVec<[(f32, Figure); NEIGHBOURS + 1]> {
        let (position, radius, sight) = (agent.state.position, agent.desc.radius, agent.sight());
        let mut nearest = SmallVec::<[(f32, Figure); NEIGHBOURS + 1]>::new();
        let mut consider = |other: &Figure| {
            let (offset, reach) = (other.position - position, sight + radius + other.radius);
            if flat(offset).length_squared() < reach * reach
                && offset.y.abs() < agent.desc.height
                && other.handle != handle
                && other.map == agent.map
            {
                let gap = flat(offset).length() - radius - other.radius;
                nearest.insert(
                    nearest.partition_point(|known| (known.0, known.1.handle) < (gap, other.handle)),
                    (gap, *other),
                );
                nearest.truncate(NEIGHBOURS);
            }
        };
        crowd.grid.around(position, sight + radius + crowd.widest + 0.01, &mut consider);
        let region = Bounds::around(position, Vec3::new(sight + radius, agent.desc.height, sight + radius)).grown(0.01);
        self.index.resting.search(|bounds| bounds.meets(region), |other| consider(&self.agents[other].figure(other)));
        nearest
    }

    fn carry_out(&mut self, handle: AgentHandle, decided: Move, seconds: f32) {
        let (tick, agent, leg) = (self.tick, &mut self.agents[handle], self.legs.find(handle));
        let (before, mut intent) = (agent.state.position, Vec2::ZERO);
        match (decided, self.maps[agent.map].terrain().zip(leg)) {
            (Move::Walk { velocity, wish, waiting }, Some((terrain, leg))) => {
                let spot = terrain.slide(agent.spot(), flat(before) + velocity * seconds, |portal| {
                    note_crossing(agent, terrain, leg, portal)
                });
                (agent.polygon, agent.state.position) = (spot.polygon, spot.point);
                // Ground that is lost counts against ground that is gained, so dithering is no progress.
                let (content, rate) = waiting.temper();
                let lost = rate * (seconds - flat(spot.point - before).dot(wish) / (content * wish.length_squared()));
                agent.stalled = (agent.stalled + if lost.is_finite() { lost } else { 0.0 }).clamp(0.0, 3.0 * PATIENCE);
                intent = wish;
                let shut_out =
                    agent.strayed.iter().any(|&portal| !terrain.region_of(terrain.mesh.portal(portal).from).enabled);
                if shut_out || agent.strayed.len() > if agent.courtesy() > 0.0 { 4 } else { 0 } {
                    agent.stale.get_or_insert(tick);
                }
            }
            (Move::TakeLink, Some((terrain, leg))) => {
                // If the link has gone since the search, the agent waits here for its next.
                if let Some((link, landing)) =
                    leg.link.filter(|(link, to)| terrain.exits.iter().any(|exit| (exit.link, exit.to) == (*link, *to)))
                {
                    (agent.state.status, agent.polygon, agent.landing) =
                        (AgentStatus::Crossing(link), landing.polygon, landing.point);
                    self.give_leg(handle, None, AgentStatus::Walking);
                    self.agents[handle].stale = Some(tick);
                }
            }
            (Move::Cross, _) => {
                agent.state.position = before.move_towards(agent.landing, agent.desc.speed * seconds);
                if agent.state.position == agent.landing {
                    let cut_off = if agent.state.goal.is_some() { AgentStatus::Unreachable } else { AgentStatus::Idle };
                    agent.state.status =
                        if leg.is_some() || agent.stale.is_some() { AgentStatus::Walking } else { cut_off };
                }
            }
            (Move::Arrive, _) => self.give_leg(handle, None, AgentStatus::Arrived),
            _ if agent.stale.is_some() => {}
            _ => {
                (agent.awake, agent.stalled) = (false, 0.0);
                self.index.awake.remove_mut(&handle);
                self.index.resting.insert(handle, agent.bounds());
            }
        }
        let state = &mut self.agents[handle].state;
        state.velocity = (state.position - before) / seconds;
        if let Some(heading) = (flat(state.velocity) + intent / 2.0).try_normalize() {
            // A little to one side, so that it can turn right round.
            let pull = if heading.dot(state.facing) < -0.9 { state.facing.perp() } else { heading };
            state.facing = state.facing.lerp(pull, (12.0 * seconds).min(1.0)).normalize_or(heading);
        }
    }
}

/// The velocity nearest to a wish that hits nobody soon, by optimal reciprocal collision avoidance.
fn avoid(handle: AgentHandle, agent: &Agent, wish: Vec2, neighbours: &[(f32, Figure)], seconds: f32) -> Vec2 {
    let (convert, courtesy) = (|vector: Vec2| dodgy_2d::Vec2::new(vector.x, vector.y), agent.courtesy());
    let velocity = flat(agent.state.velocity);
    let other = |(_, other): &(f32, Figure)| {
        let mut offset = flat(other.position - agent.state.position);
        // Here dodgy would draw a random direction. The two are moved apart instead, along a line that both agree on.
        if (velocity - other.velocity - offset / seconds).length_squared() < 1e-6 {
            let [low, high] = [handle.min(other.handle), handle.max(other.handle)];
            let [x, z, ..] = digest(&(low, high)).to_le_bytes().map(|byte| f32::from(byte) - 127.5);
            offset += Vec2::new(x, z).normalize() * seconds * if handle == low { 0.1 } else { -0.1 };
        }
        Cow::Owned(dodgy_2d::Agent {
            position: convert(offset),
            velocity: convert(other.velocity),
            radius: other.radius * courtesy,
            avoidance_responsibility: f32::from(other.yields),
        })
    };
    let others: SmallVec<[_; NEIGHBOURS]> = neighbours.iter().map(other).collect();
    let own = dodgy_2d::Agent {
        position: dodgy_2d::Vec2::ZERO,
        velocity: convert(velocity),
        radius: agent.desc.radius * courtesy,
        avoidance_responsibility: 1.0,
    };
    // Everyone bears a little to the same side, so that two who meet head on do not both stand and wait.
    let wish = convert(wish + wish.perp() * 0.05);
    let options =
        dodgy_2d::AvoidanceOptions { obstacle_margin: 0.0, time_horizon: HORIZON, obstacle_time_horizon: HORIZON };
    let chosen = own.compute_avoiding_velocity(&others, &[], wish, agent.desc.speed, seconds, &options);
    Some(Vec2::new(chosen.x, chosen.y)).filter(|chosen| chosen.is_finite()).unwrap_or_default()
}
