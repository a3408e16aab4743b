use super::controller::Controller;
use super::steps::Situation;
use crate::Cubic;
use crate::options::Optional;

impl Controller for Cubic {
    fn cut(&self, situation: &Situation) -> f64 {
        (situation.peak_rate * self.beta).min(situation.rate).max(situation.min_rate)
    }

    #[inline]
    fn increase(&self, situation: &Situation) -> Option<f64> {
        if !situation.waited {
            return None;
        }
        // Growth is tied to traffic that was really sent.
        let reach = 2.0 * situation.measured_rate;
        if situation.rate >= situation.max_rate || situation.rate >= reach {
            return Some(situation.rate);
        }
        let scale =
            self.scale_constant.if_set().unwrap_or(Self::DOTNET_SCALE) / situation.instances;
        let peak_per_sec = situation.peak_rate / 60.0;
        // Single precision is right to a microsecond, and double would take a fifth of CUBIC's race.
        let secs_to_peak =
            f64::from(libm::cbrtf((peak_per_sec * (1.0 - self.beta) / scale) as f32));
        let past_peak = situation.since_cut.as_secs_f64() - secs_to_peak;
        let curve = (scale * past_peak * past_peak * past_peak + peak_per_sec) * 60.0;
        Some(curve.min(reach).max(situation.rate))
    }
}
