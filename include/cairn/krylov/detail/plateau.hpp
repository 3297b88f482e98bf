#pragma once

namespace cairn::detail {

/// Notices a plateau, on which a method works out an outlying eigenvalue. In single precision it
/// would have to do so again after each replacement.
class PlateauWatch {
 public:
  bool is_on_plateau(double norm) {
    // A smooth residual grows for some iterations at first.
    constexpr int first_rise = 4;
    constexpr int longest_wait = 3;
    constexpr double least_fall = 0.6;
    if (++iterations_ <= first_rise || norm < least_fall * mark_) {
      mark_ = norm;
      marked_at_ = iterations_;
    }
    return iterations_ - marked_at_ >= longest_wait;
  }

 private:
  int iterations_ = 0;
  int marked_at_ = 0;
  double mark_ = 0;
};

}  // namespace cairn::detail
