#include "server/scheduling/accelerators.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "server/scheduling/scheduler.h"
#include "tests/server/fake_device.h"

namespace variate::server {
namespace {

using testing::HasSubstr;
using Found = absl::StatusOr<std::vector<FoundDevice>>;

// Advances a fake clock by the duration that a device of known speed would take.
class TimedDevice : public FakeDevice {
 public:
  static constexpr DeviceSpeed kSpeed = {.latency_ns = 20'000, .ns_per_byte = 0.1, .ns_per_cpu_ns = 0.02};

  TimedDevice(Time& now, bool succeeds) : now_(now), succeeds_(succeeds) {}

  void Submit(std::vector<DeviceTask> batch, std::function<void(absl::Status)> done) override {
    const Cost cost = Cost::Of(batch);
    const double ns =
        kSpeed.latency_ns + kSpeed.ns_per_byte * static_cast<double>(cost.bytes) + kSpeed.ns_per_cpu_ns * cost.cpu_ns;
    now_ += std::chrono::nanoseconds(static_cast<int64_t>(ns));
    FakeDevice::Submit(std::move(batch), std::move(done));
    succeeds_ ? Complete() : Fail();
  }

 private:
  Time& now_;
  bool succeeds_;
};

class AcceleratorsTest : public testing::Test {
 protected:
  auto Open(DeviceChoice choice, const std::function<Found()>& find) {
    return OpenAccelerators(choice, find, [this] { return now_; });
  }

  Found MakeFaultyDevices(bool include_working_device) {
    std::vector<FoundDevice> devices;
    devices.push_back({"cuda:0", "wrong", absl::InternalError("its normals differ from the CPU's")});
    devices.push_back({"cuda:1", "broken", std::make_unique<TimedDevice>(now_, false)});
    if (include_working_device) devices.push_back({"cuda:2", "good", std::make_unique<TimedDevice>(now_, true)});
    return devices;
  }

  Time now_;
};

Found FindWithoutDriver() { return absl::UnavailableError("no NVIDIA driver"); }

TEST_F(AcceleratorsTest, AutoSucceedsWithoutDriver) {
  EXPECT_TRUE(Open(DeviceChoice::kAuto, FindWithoutDriver)->empty());
}

TEST_F(AcceleratorsTest, CpuDoesNotProbeDevices) {
  testing::MockFunction<Found()> find;
  EXPECT_CALL(find, Call).Times(0);
  EXPECT_TRUE(Open(DeviceChoice::kCpu, find.AsStdFunction())->empty());
}

TEST_F(AcceleratorsTest, CudaReportsCauseWhenNoDeviceIsUsable) {
  EXPECT_THAT(Open(DeviceChoice::kCuda, FindWithoutDriver).status().ToString(), HasSubstr("no NVIDIA driver"));
  EXPECT_THAT(Open(DeviceChoice::kCuda, [&] { return MakeFaultyDevices(false); }).status().ToString(),
              HasSubstr("cuda:1: illegal address"));
}

TEST_F(AcceleratorsTest, MeasuresWorkingDeviceAndReportsFaultyOnes) {
  auto accelerators = Open(DeviceChoice::kCuda, [&] { return MakeFaultyDevices(true); });
  ASSERT_TRUE(accelerators.ok());
  const DeviceSpeed measured = accelerators->back().speed;
  constexpr DeviceSpeed kExpected = TimedDevice::kSpeed;
  EXPECT_NEAR(measured.latency_ns, kExpected.latency_ns, 0.01 * kExpected.latency_ns);
  EXPECT_NEAR(measured.ns_per_byte, kExpected.ns_per_byte, 0.01 * kExpected.ns_per_byte);
  EXPECT_NEAR(measured.ns_per_cpu_ns, kExpected.ns_per_cpu_ns, 0.01 * kExpected.ns_per_cpu_ns);

  Metrics metrics(GetDeviceNames(*accelerators));
  const Scheduler scheduler({}, *std::move(accelerators), metrics);
  const auto states = scheduler.GetDeviceStates();
  EXPECT_THAT(states[1].status.ToString(), HasSubstr("differ"));
  for (int device = 0; device < 4; ++device) {
    const bool usable = device == 0 || device == 3;
    EXPECT_EQ(states[device].status.ok(), usable);
    EXPECT_EQ(metrics.device(device).up.Value(), usable ? 1 : 0);
  }
}

}  // namespace
}  // namespace variate::server
