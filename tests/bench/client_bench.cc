// The C++ client and the command, on float32 normals: in-process, and from a loopback server with
// one worker thread.

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "tests/client_cpp/server_process.h"
#include "variate/client.h"
#include "variate/distributions.h"

namespace variate {
namespace {

constexpr int64_t kSmall = 16;
constexpr int64_t kBatch = 256;
constexpr int64_t kInMemory = 30'000'000;
constexpr int64_t kStreamed = 300'000'000;

enum Source : uint8_t { kLocal, kRemote };

const ServerProcess& GetServer() {
  static const ServerProcess server("127.0.0.1:0", "1");
  return server;
}

Spec MakeNormalSpec(int64_t count) { return dist::Normal({}, {.shape = {count}, .seed = 42}); }

Client MakeWarmClient(Source source) {
  Client client = source == kLocal ? Client::Local(1) : GetServer().Connect();
  client.Sample<float>(MakeNormalSpec(1)).value();
  return client;
}

void CountBytes(benchmark::State& state) {
  state.SetBytesProcessed(state.iterations() * state.range() * static_cast<int64_t>(sizeof(float)));
}

void BenchmarkSample(benchmark::State& state, Source source) {
  const Client client = MakeWarmClient(source);
  client.Sample<float>(MakeNormalSpec(state.range())).value();  // First page faults are slow in a virtual machine.
  while (state.KeepRunning()) client.Sample<float>(MakeNormalSpec(state.range())).value();
  CountBytes(state);
}

void BenchmarkFill(benchmark::State& state, Source source) {
  const Client client = MakeWarmClient(source);
  std::vector<float> out(state.range());
  while (state.KeepRunning()) client.Fill(MakeNormalSpec(state.range()), out).value();
  CountBytes(state);
}

void BenchmarkStream(benchmark::State& state, Source source) {
  const Client client = MakeWarmClient(source);
  while (state.KeepRunning()) {
    for (auto chunks = client.Stream<float>(MakeNormalSpec(state.range())).value(); const auto& chunk : chunks) {
      benchmark::DoNotOptimize(chunk.value().data());
    }
  }
  CountBytes(state);
}

void BenchmarkBatch(benchmark::State& state, Source source) {
  const Client client = MakeWarmClient(source);
  while (state.KeepRunning())
    client.SampleBatch<float>(std::vector(state.range(), MakeNormalSpec(kSmall))).back().value();
  state.SetItemsProcessed(state.iterations() * state.range());
}

// Includes process start-up and exit, and excludes disk I/O.
void BenchmarkCommand(benchmark::State& state, Source source) {
  const std::vector<std::string> command = {GetProgramPath("variate"),
                                            "sample",
                                            "normal",
                                            "--shape=" + std::to_string(state.range()),
                                            "--seed=42",
                                            "--format=npy",
                                            "--out=/dev/null",
                                            source == kLocal ? "--threads=1" : "--server=" + GetServer().address()};
  while (state.KeepRunning()) {
    if (Subprocess(command, STDOUT_FILENO).Wait() != 0) state.SkipWithError("the command failed");
  }
  CountBytes(state);
}

void RegisterForBothSources(const std::string& name, void (*function)(benchmark::State&, Source),
                            std::vector<int64_t> sizes) {
  for (const Source source : {kRemote, kLocal}) {
    const std::string label = name + (source == kLocal ? "/in-process" : "/server");
    benchmark::RegisterBenchmark(label.c_str(), function, source)
        ->ArgsProduct({sizes})
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace
}  // namespace variate

int main(int argc, char** argv) {
  using namespace variate;
  RegisterForBothSources("Sample", BenchmarkSample, {kSmall, kInMemory});
  RegisterForBothSources("Fill", BenchmarkFill, {kInMemory});
  RegisterForBothSources("Stream", BenchmarkStream, {kStreamed / 10, kStreamed});
  RegisterForBothSources("Batch", BenchmarkBatch, {kBatch});
  RegisterForBothSources("Command", BenchmarkCommand, {kSmall, kStreamed});
  benchmark::Initialize(&argc, argv);
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 1;
}
