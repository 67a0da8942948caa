#include "model/descent.hpp"

namespace shallow {

template <class Real>
class PackedDescent<Real>::Session final : public Descender,
                                           public std::enable_shared_from_this<Session> {
 public:
  Session(PackedDescent& owner, Span theta, Span buffers)
      : owner_(owner),
        theta_(theta),
        buffers_(buffers),
        plan_(owner.sums_.plan(owner.sampler_.batch(), true)) {}

  Descended descend(const Descent& descent) override {
    if (descent.steps.empty()) return {.step = descent.first};
    if (owner_.loaded_.lock().get() != this) load();
    const Descended end = take_steps(descent);
    // The step that should have stopped has already been applied.
    if (end.stopped) {
      owner_.lead({Action::rewind, plan_, buffer_count()});
      take_steps({descent.steps.first(end.step - descent.first), descent.first, descent.goal});
    }
    if (end.step > descent.first) theta_is_stale_ = buffers_are_stale_ = true;
    return end;
  }

  void fetch(bool with_buffers) override {
    with_buffers = with_buffers && std::exchange(buffers_are_stale_, false);
    if (!std::exchange(theta_is_stale_, false) && !with_buffers) return;
    owner_.lead({Action::fetch, plan_, with_buffers ? buffer_count() : 0});
    owner_.sums_.unpack(owner_.sums_.vector(Role::descent), theta_);
    for (Index k = 0; with_buffers && k < buffer_count(); ++k)
      owner_.sums_.unpack(owner_.buffer(k), buffer(k));
  }

 private:
  Index buffer_count() const { return std::ssize(buffers_) / std::ssize(theta_); }
  Span buffer(Index number) const {
    return buffers_.subspan(number * theta_.size(), theta_.size());
  }

  void load() {
    if (const auto other = owner_.loaded_.lock()) other->fetch(true);
    const bool are_zero =
        std::ranges::all_of(buffers_, [](double x) { return x == 0 && !std::signbit(x); });
    const Request request{are_zero ? Action::start : Action::load, plan_, buffer_count()};
    owner_.reserve(request);
    owner_.sums_.pack(theta_, owner_.sums_.vector(Role::descent));
    for (Index k = 0; k < buffer_count(); ++k) owner_.sums_.pack(buffer(k), owner_.buffer(k));
    owner_.lead(request);
    owner_.loaded_ = this->weak_from_this();
  }

  Descended take_steps(const Descent& descent) {
    const bool whole = owner_.sampler_.steps_per_epoch() == 1;
    const double decay = owner_.tiling_.settings.weight_decay;
    Descended end{.step = descent.first};
    for (bool is_last = descent.steps.empty(); !is_last; ++end.step) {
      is_last = descent.ends_with(end.step);
      const Index number = end.step - descent.first;
      const Sum<Real> sum =
          owner_.lead({number == 0 ? Action::first_step : Action::step, plan_, buffer_count(),
                       end.step, whole || is_last, descent.steps[number]});
      Squares all;
      if (whole || is_last || decay != 0) all.add(owner_.squares_);
      end.value = sum.weight * sum.totals.loss + decay / 2 * all.theta;
      end.gradient_norm = std::sqrt(all.gradient);
      end.stopped = descent.stops_at(end, whole);
      if (end.stopped) break;
    }
    return end;
  }

  PackedDescent& owner_;
  Span theta_;
  Span buffers_;
  RankPlan plan_;
  bool theta_is_stale_ = false;
  bool buffers_are_stale_ = false;
};

template <class Real>
PackedDescent<Real>::PackedDescent(const Tiling& tiling, const Sampler& sampler,
                                   RankSum<Real>& sums, Ranks* ranks)
    : tiling_(tiling),
      sampler_(sampler),
      sums_(sums),
      service_(ranks, [this](const Request& request) { perform(request); }) {}

template <class Real>
std::shared_ptr<Descender> PackedDescent<Real>::descender(Span theta, Span buffers) {
  return std::make_shared<Session>(*this, theta, buffers);
}

template <class Real>
void PackedDescent<Real>::reserve(const Request& request) {
  sums_.prepare(Job::descent_step(0), request.plan);
  buffers_.reserve(std::max<Index>(1, request.buffers) * tiling_.layout.size());
  before_first_step_.reserve(tiling_.layout.size() +
                             request.buffers * sums_.exchange().piece().size());
  squares_.resize(sums_.strips().count());
}

template <class Real>
Sum<Real> PackedDescent<Real>::lead(const Request& request) {
  service_.call(request, request.plan.ranks());
  return perform(request);
}

template <class Real>
Sum<Real> PackedDescent<Real>::perform(const Request& request) {
  Exchange<Real>& exchange = sums_.exchange();
  exchange.use(request.plan);
  Real* weights = sums_.vector(Role::descent);
  // Calls visit(numbers, their count, their copy from before the first step).
  const auto for_each_held = [&](const auto& visit) {
    const Range slabs = tiling_.layout.extent(exchange.place().slabs(tiling_.layout));
    const Range piece = exchange.piece();
    visit(weights + slabs.first, slabs.size(), before_first_step_.data());
    for (Index k = 0; k < request.buffers; ++k) {
      visit(buffer(k) + piece.first, piece.size(),
            &before_first_step_[slabs.size() + k * piece.size()]);
    }
  };
  switch (request.action) {
    case Action::start:
    case Action::load:
      reserve(request);
      exchange.distribute(weights);
      if (request.action == Action::start)
        std::fill_n(buffer(0), request.buffers * tiling_.layout.size(), 0);
      for (Index k = 0; k < request.buffers && request.action == Action::load; ++k)
        exchange.scatter(buffer(k));
      return {};
    case Action::fetch:
      if (request.plan.parts > 1) exchange.gather(weights + exchange.piece().first, weights);
      for (Index k = 0; k < request.buffers; ++k)
        exchange.gather(buffer(k) + exchange.piece().first, buffer(k));
      return {};
    case Action::rewind:
      for_each_held(
          [](Real* held, Index count, const Real* copy) { std::copy_n(copy, count, held); });
      return {};
    case Action::first_step:
      for_each_held(
          [](const Real* held, Index count, Real* copy) { std::copy_n(held, count, copy); });
      break;
    case Action::step:
      break;
  }
  const Update<Real> update{tiling_,         sums_.strips(), weights,
                            buffers_.data(), request.rule,   request.measures_gradient,
                            squares_};
  return sums_.take_part(Job::descent_step(request.step), request.plan, &update);
}

template class PackedDescent<float>;
template class PackedDescent<double>;

}  // namespace shallow
