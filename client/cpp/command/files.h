#pragma once

#include <atomic>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// All of the command's file access. Inputs must be read before outputs are opened, so that an output that is
// also an input can be rejected.
namespace variate::command {

// Occupies each closed standard descriptor with one that fails every read and write. Otherwise a file opened
// later would take its number and receive the messages. To be called first in main.
void ReserveStandardDescriptors();

// Reads a file, and records it as an input.
std::string ReadFile(const std::string& path);
std::string ReadStandardInput();

// An atomically replaced file. Until it is committed, it is a hidden temporary file in the target's directory,
// which an error or a signal removes. "-", pipes and devices are written directly.
class OutputFile {
 public:
  explicit OutputFile(std::string name);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool is_standard_output() const;
  bool is_terminal() const;
  bool HasSameTarget(const OutputFile& other) const { return !target_.empty() && target_ == other.target_; }

  // Throws if the file system has less than `bytes` free, instead of filling it first.
  void CheckFreeSpace(double bytes) const;
  void Write(std::string_view bytes);

  // Replaces all the targets or none, skipping absent files. This must be the run's last step that can fail:
  // once it starts to rename, termination signals are ignored.
  static void CommitAll(std::initializer_list<std::optional<OutputFile>*> files);

 private:
  std::filesystem::path ResolveTarget() const;
  void OpenTemporary();
  void CheckSystemCall(bool succeeded) const;

  std::string name_;
  std::filesystem::path target_;  // With `temporary_`, empty when writing directly.
  std::filesystem::path temporary_;
  std::atomic<const char*>* registration_ = nullptr;
  int descriptor_ = -1;
};

}  // namespace variate::command
