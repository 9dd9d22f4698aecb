//! A two-pole filter whose cutoff and kind can change while it plays, with no burst and no click.
//!
//! It is two one-pole low-pass stages in a row. Every kind of filter is a weighted sum of the input and the two stages,
//! so a change of kind is a cross-fade of weights. A stage remembers only its last input and output. The integrators
//! of a state-variable filter, such as kira's, grow without bound near half the sample rate, and are heard as a burst
//! when the cutoff comes down.

use std::f64::consts::PI;

use kira::Frame;
use kira::command::{CommandReader, CommandWriter, command_writer_and_reader};
use kira::effect::Effect;
use kira::info::Info;
use kira::track::TrackBuilder;
use ridge_data::glam::{DVec2, DVec3};

/// Keeps some frequencies, by a cutoff in hertz.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BusFilter {
    /// Keeps those below the cutoff, as under water.
    LowPass(f32),
    /// Keeps those near the cutoff, as over a telephone.
    BandPass(f32),
    /// Keeps those above the cutoff.
    HighPass(f32),
}

impl BusFilter {
    pub(crate) fn cutoff(self) -> f32 {
        let (Self::LowPass(hertz) | Self::BandPass(hertz) | Self::HighPass(hertz)) = self;
        hertz
    }

    /// The weights of the input, the first stage and the second stage.
    fn weights(self) -> DVec3 {
        match self {
            Self::LowPass(_) => DVec3::new(0.0, 0.0, 1.0),
            Self::BandPass(_) => DVec3::new(0.0, 1.0, -1.0),
            Self::HighPass(_) => DVec3::new(1.0, -2.0, 1.0),
        }
    }
}

/// The weights of no filter.
const BYPASS: DVec3 = DVec3::X;

/// The highest cutoff of a stage, as a fraction of the sample rate. At one half, its pole would be on the unit circle.
const MAX_CUTOFF: f64 = 0.45;

/// The most by which the period of the cutoff grows in a second, so that it takes two of its periods to fall to a
/// frequency. If it fell faster, the stages would be left holding an offset, which a high-pass filter plays as a thump.
const MAX_PERIOD_GROWTH: f64 = 0.5;

#[derive(Clone, Copy)]
struct FilterFade {
    target: Option<BusFilter>,
    seconds: f64,
}

pub(crate) struct FilterControl(CommandWriter<FilterFade>);

impl FilterControl {
    pub fn add_to(track: &mut TrackBuilder, filter: Option<BusFilter>) -> Self {
        let (writer, commands) = command_writer_and_reader();
        let cutoff = filter.map_or(0.0, |filter| filter.cutoff().into());
        track.add_built_effect(Box::new(FilterEffect {
            commands,
            fade: None,
            weights: filter.map_or(BYPASS, BusFilter::weights),
            cutoff,
            slewed_cutoff: cutoff,
            first: OnePole::default(),
            second: OnePole::default(),
        }));
        Self(writer)
    }

    pub fn fade_to(&mut self, target: Option<BusFilter>, seconds: f32) {
        self.0.write(FilterFade { target, seconds: seconds.into() });
    }
}

#[derive(Clone, Copy)]
struct OnePoleCoefficients {
    gain: f64,
    /// The share of the input that goes round the stage. It rises from 0 at [`MAX_CUTOFF`] to 1 at half the sample
    /// rate, where a low-pass filter has nothing left to remove.
    bypass: f64,
}

impl OnePoleCoefficients {
    /// By the bilinear transform, for a cutoff that is a fraction of the sample rate.
    fn new(cutoff: f64) -> Self {
        let warped = libm::tan(PI * cutoff.min(MAX_CUTOFF));
        let bypass = ((cutoff - MAX_CUTOFF) / (0.5 - MAX_CUTOFF)).clamp(0.0, 1.0);
        Self { gain: warped / (1.0 + warped), bypass }
    }
}

/// A low-pass stage for both ears, in direct form I.
#[derive(Default)]
struct OnePole {
    input: DVec2,
    output: DVec2,
}

impl OnePole {
    fn process(&mut self, input: DVec2, OnePoleCoefficients { gain, bypass }: OnePoleCoefficients) -> DVec2 {
        self.output += gain * (input + self.input - 2.0 * self.output);
        self.input = input;
        // In silence the output would decay into subnormal numbers, which are slow.
        if self.output.abs().max_element() < 1e-30 {
            self.output = DVec2::ZERO;
        }
        self.output.lerp(input, bypass)
    }
}

struct FilterEffect {
    commands: CommandReader<FilterFade>,
    /// The fade that is under way, with the seconds that it has left.
    fade: Option<FilterFade>,
    weights: DVec3,
    /// The cutoff that the fade has got to, in hertz.
    cutoff: f64,
    /// The cutoff of the stages, which follows the other as fast as [`MAX_PERIOD_GROWTH`] allows.
    slewed_cutoff: f64,
    first: OnePole,
    second: OnePole,
}

impl FilterEffect {
    fn advance_fade(&mut self, dt: f64) {
        let Some(fade) = &mut self.fade else { return };
        let weights = fade.target.map_or(BYPASS, BusFilter::weights);
        let cutoff = fade.target.map_or(self.cutoff, |filter| filter.cutoff().into());
        if fade.seconds <= dt {
            self.weights = weights;
            self.cutoff = cutoff;
            self.fade = None;
            return;
        }
        let share = dt / fade.seconds;
        self.weights += (weights - self.weights) * share;
        self.cutoff += (cutoff - self.cutoff) * share;
        fade.seconds -= dt;
    }
}

impl Effect for FilterEffect {
    fn on_start_processing(&mut self) {
        let Some(fade) = self.commands.read() else { return };
        // A filter that was off fades in at its own cutoff, and with no memory of what played when it was last on.
        if self.weights == BYPASS
            && let Some(filter) = fade.target
        {
            self.cutoff = filter.cutoff().into();
            self.slewed_cutoff = self.cutoff;
            self.first = OnePole::default();
            self.second = OnePole::default();
        }
        self.fade = Some(fade);
    }

    fn process(&mut self, frames: &mut [Frame], dt: f64, _: &Info) {
        // A stream's samples are not checked on loading. One that is not a number would ring for ever, here or in the
        // reverb that follows.
        for frame in frames.iter_mut() {
            if !(frame.left + frame.right).is_finite() {
                *frame = Frame::ZERO;
            }
        }
        if self.weights == BYPASS && self.fade.is_none() {
            return;
        }

        let mut coefficients = OnePoleCoefficients::new(self.slewed_cutoff * dt);
        for frame in frames {
            if self.fade.is_some() || self.slewed_cutoff != self.cutoff {
                self.advance_fade(dt);
                let lowest = 1.0 / (1.0 / self.slewed_cutoff + MAX_PERIOD_GROWTH * dt);
                self.slewed_cutoff = self.cutoff.max(lowest);
                coefficients = OnePoleCoefficients::new(self.slewed_cutoff * dt);
            }
            let input = DVec2::new(frame.left.into(), frame.right.into());
            let first = self.first.process(input, coefficients);
            let second = self.second.process(first, coefficients);
            let output = input * self.weights.x + first * self.weights.y + second * self.weights.z;
            *frame = Frame::new(output.x as f32, output.y as f32);
        }
    }
}
