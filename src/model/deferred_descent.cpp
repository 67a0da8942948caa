#include "model/deferred_descent.hpp"

namespace shallow {

template <class Real>
class DeferredDescent<Real>::Session final : public Descender,
                                             public std::enable_shared_from_this<Session> {
 public:
  Session(DeferredDescent& owner, Span theta, Span buffer)
      : owner_(owner), theta_(theta), buffer_(buffer) {
    sums_.pack(theta, held_.weights.data());
    if (!buffer.empty()) sums_.pack(buffer, held_.buffer.data());
  }

  /// The penalty takes a pass over W, so only the last step's value has it. A step whose loss is
  /// not finite has been applied.
  Descended descend(const Descent& descent) override {
    const FlushDenormals flush;
    const double decay = tiling_.settings.weight_decay;
    Descended end{.step = descent.first};
    deal();
    for (bool is_last = descent.steps.empty(); !is_last; ++end.step) {
      is_last = descent.ends_with(end.step);
      if (is_last && decay != 0) collect();
      Squares all{is_last && decay != 0 ? held_.rows.squares() : 0};
      const Sum<Real> sum =
          lead(Action::step, end.step, is_last, descent.steps[end.step - descent.first]);
      is_stale_ = is_spread_ = true;
      if (is_last) all.add(held_.squares);
      end.value = sum.weight * sum.totals.loss + decay / 2 * all.theta;
      // Of the output layer alone. Where that is 0, the caller looks at the whole gradient.
      end.gradient_norm = std::sqrt(all.gradient);
      end.stopped = descent.stops_at(end, false);
      if (end.stopped) break;
    }
    return end;
  }

  void fetch(bool /*with_buffers*/) override {
    if (!std::exchange(is_stale_, false)) return;
    const FlushDenormals flush;
    collect();
    const Architecture& net = tiling_.architecture;
    const Index bias = net.bias ? net.blocks()[net.trains_output() ? 2 : 1].offset : 0;
    sums_.unpack(held_.weights.data(), theta_);
    if (!held_.rows.has_pending()) return;
    for (Index number = 0; const Slab& slab : tiling_.layout.slabs()) {
      held_.rows.read(number++, [&](Index feature, const Real* row) {
        std::copy_n(
            row, slab.units.size(),
            &theta_[(feature < net.inputs ? feature * net.width : bias) + slab.units.first]);
      });
    }
  }

  Vector fetch_for_checkpoint() override {
    collect();
    if (!held_.rows.has_pending()) fetch(false);
    if (!buffer_.empty()) sums_.unpack(held_.buffer.data(), buffer_);
    if (held_.rows.has_pending()) sums_.unpack(held_.weights.data(), theta_);
    is_stale_ = is_stale_ || held_.rows.has_pending();
    return held_.rows.pending();
  }

  void defer(const Vector& steps) override {
    held_.rows.restore(steps);
    is_stale_ = true;
  }

 private:
  Sum<Real> lead(Action action, Index step = 0, bool is_last = false, const RuleStep& rule = {}) {
    const Request request{action, plan_, !buffer_.empty(), is_last, step, rule};
    owner_.service_.call(request, plan_.ranks());
    return owner_.perform(request, held_);
  }

  void deal() {
    const auto other = owner_.dealt_.lock();
    if (plan_.ranks() == 1 || other.get() == this) return;
    if (other) other->collect();
    sums_.prepare(Job::descent_step(0), plan_, held_.weights.data());  // While it may still fail.
    lead(Action::deal);
    owner_.dealt_ = this->weak_from_this();
  }

  /// Brings the other ranks' slabs here.
  void collect() {
    if (std::exchange(is_spread_, false) && plan_.ranks() > 1) lead(Action::collect);
  }

  DeferredDescent& owner_;
  const Tiling& tiling_ = owner_.tiling_;
  RankSum<Real>& sums_ = owner_.sums_;
  RankPlan plan_ = owner_.plan();
  Span theta_;
  Span buffer_;
  Held held_{tiling_, sums_, !buffer_.empty()};
  bool is_stale_ = false;
  bool is_spread_ = false;
};

template <class Real>
DeferredDescent<Real>::DeferredDescent(const Tiling& tiling, RankSum<Real>& sums, Index batch,
                                       Ranks* ranks)
    : tiling_(tiling),
      sums_(sums),
      batch_(batch),
      ranks_(ranks),
      service_(ranks, [this](const Request& request) { serve(request); }) {}

template <class Real>
RankPlan DeferredDescent<Real>::plan() const {
  if (ranks_ == nullptr) return {};
  return {1, std::min(sums_.plan(batch_, true).parts, ranks_->near_ranks())};
}

template <class Real>
std::shared_ptr<Descender> DeferredDescent<Real>::descender(Span theta, Span buffer) {
  return std::make_shared<Session>(*this, theta, buffer);
}

template <class Real>
void DeferredDescent<Real>::serve(const Request& request) {
  const FlushDenormals flush;
  if (request.action == Action::deal)
    served_ = std::make_unique<Held>(tiling_, sums_, request.has_buffer);
  perform(request, *served_);
}

template <class Real>
Sum<Real> DeferredDescent<Real>::perform(const Request& request, Held& held) {
  if (request.action == Action::step) {
    const Update<Real> update{
        tiling_,      sums_.strips(),  held.weights.data(), held.buffer.data(),
        request.rule, request.is_last, held.squares,        &held.rows};
    held.rows.begin(request.rule);
    const Sum<Real> sum = sums_.take_part(Job::descent_step(request.step), request.plan, &update);
    held.rows.end();
    return sum;
  }
  Exchange<Real>& exchange = sums_.exchange();
  exchange.use(request.plan);
  for (Real* packed : {held.weights.data(), held.buffer.data()}) {
    if (packed == nullptr) continue;
    request.action == Action::deal ? exchange.scatter(packed)
                                   : exchange.gather(packed + exchange.piece().first, packed);
  }
  if (request.action == Action::deal) deal_pending(held.rows, request.plan.ranks());
  if (request.action == Action::collect && ranks_->is_root()) held.rows.age_as_first_slab();
  return {};
}

template <class Real>
void DeferredDescent<Real>::deal_pending(DeferredRows<Real>& rows, int ranks) const {
  Vector pending = rows.pending();
  std::size_t count = pending.size();
  if (ranks_->is_root()) {
    for (int rank = 1; rank < ranks; ++rank) {
      ranks_->send(std::as_bytes(std::span(&count, 1)), rank);
      if (count > 0) ranks_->send(std::as_bytes(std::span(pending)), rank);
    }
    return;
  }
  ranks_->receive(std::as_writable_bytes(std::span(&count, 1)), 0);
  pending.resize(count);
  if (count > 0) ranks_->receive(std::as_writable_bytes(std::span(pending)), 0);
  rows.restore(pending);
}

template class DeferredDescent<float>;
template class DeferredDescent<double>;

}  // namespace shallow
