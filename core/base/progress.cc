#include "core/base/progress.h"

namespace variate {

void Progress::Poll() {
  remaining_nanoseconds_ = kSliceNanoseconds;
  if (stop_ && stop_()) throw Cancelled();
}

}  // namespace variate
