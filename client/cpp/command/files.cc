#include "client/cpp/command/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <list>
#include <map>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "client/cpp/command/error.h"

namespace variate::command {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxInputBytes = size_t{1} << 31;

// Identifies a file under all of its paths and links.
using FileId = std::pair<dev_t, ino_t>;

std::map<FileId, std::string> input_names;

// The temporary files that a signal must remove: the tensor's and the receipt's.
std::array<std::atomic<const char*>, 2> temporary_paths;
std::atomic<bool> is_committing;

void RemoveTemporariesAndTerminate(int signal_number) {
  if (is_committing) return;
  for (const auto& slot : temporary_paths) {
    if (const char* path = slot.load()) unlink(path);
  }
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void InstallSignalHandlers() {
  for (const int signal_number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM}) {
    // A signal that is ignored, as under nohup, stays ignored.
    if (std::signal(signal_number, RemoveTemporariesAndTerminate) == SIG_IGN) std::signal(signal_number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // The write then fails with EFBIG.
}

std::string DescribeErrno() { return std::generic_category().message(errno); }

FileId GetFileId(const struct stat& status) { return {status.st_dev, status.st_ino}; }

std::string ReadDescriptor(int descriptor, const std::string& name) {
  struct stat status;
  if (descriptor < 0 || fstat(descriptor, &status) != 0) RejectInput("cannot read ", name, ": ", DescribeErrno());
  // A terminal or a socket can be both read and written without loss.
  if (S_ISREG(status.st_mode)) input_names.emplace(GetFileId(status), name);
  const auto check_size = [&](size_t size) {
    if (size > kMaxInputBytes) RejectInput("cannot read ", name, ": it is larger than 2 GiB");
  };
  check_size(status.st_size);
  std::string contents;
  contents.reserve(status.st_size);
  std::array<char, 1 << 16> block;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, block.data(), block.size()))) {
    if (count < 0) RejectInput("cannot read ", name, ": ", DescribeErrno());
    check_size(contents.size() + count);
    contents.append(block.data(), count);
  }
  return contents;
}

// Keeps a target's previous state until destruction, so that its replacement can be undone.
class Backup {
 public:
  Backup(fs::path target, fs::path backup) : target_(std::move(target)), backup_(std::move(backup)) {
    target_existed_ = link(target_.c_str(), backup_.c_str()) == 0 || errno != ENOENT;
  }
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;
  ~Backup() { unlink(backup_.c_str()); }

  void Restore() const { target_existed_ ? std::rename(backup_.c_str(), target_.c_str()) : unlink(target_.c_str()); }

 private:
  fs::path target_;
  fs::path backup_;
  bool target_existed_;
};

}  // namespace

void ReserveStandardDescriptors() {
  // open returns the lowest free descriptor.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/", O_PATH);
  }
}

std::string ReadFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const absl::Cleanup close_file = [descriptor] { close(descriptor); };
  return ReadDescriptor(descriptor, path);
}

std::string ReadStandardInput() { return ReadDescriptor(STDIN_FILENO, "standard input"); }

OutputFile::OutputFile(std::string name) : name_(std::move(name)) {
  if (name_.empty()) RejectInput("an output file's name is empty");
  struct stat standard_output = {};
  fstat(STDOUT_FILENO, &standard_output);
  struct stat existing = standard_output;
  const bool exists = name_ == "-" || stat(name_.c_str(), &existing) == 0;
  CheckSystemCall(exists || errno == ENOENT);
  if (exists && GetFileId(existing) == GetFileId(standard_output)) {
    name_ = "standard output";
    descriptor_ = STDOUT_FILENO;
  }
  if (const auto input = input_names.find(GetFileId(existing)); exists && input != input_names.end()) {
    RejectInput("cannot write ", name_, ": it is the same file as the input ", input->second);
  }
  if (is_standard_output()) return;
  // An unlinked file, which /dev/fd/N can name, has no path to rename to.
  if (exists && (!S_ISREG(existing.st_mode) || existing.st_nlink == 0)) {
    descriptor_ = open(name_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
    CheckSystemCall(descriptor_ >= 0);
    return;
  }
  CheckSystemCall(!exists || access(name_.c_str(), W_OK) == 0);
  OpenTemporary();
  if (exists) fchmod(descriptor_, existing.st_mode & ACCESSPERMS);
}

// Follows symbolic links, dangling ones too. The constructor's stat has rejected a cycle.
fs::path OutputFile::ResolveTarget() const {
  fs::path path = fs::absolute(name_);
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  std::error_code error;
  const fs::path directory = fs::canonical(path.parent_path(), error);
  errno = error.value();
  CheckSystemCall(!error);
  return directory / path.filename();
}

void OutputFile::OpenTemporary() {
  target_ = ResolveTarget();
  temporary_ = target_.parent_path() / absl::StrFormat(".variate-%d-%08x.part", getpid(), std::random_device()());
  InstallSignalHandlers();
  registration_ = &*std::ranges::find_if(temporary_paths, [](const auto& slot) { return slot == nullptr; });
  *registration_ = temporary_.c_str();
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0) *registration_ = nullptr;
  CheckSystemCall(descriptor_ >= 0);
}

OutputFile::~OutputFile() {
  if (!is_standard_output()) close(descriptor_);
  if (!registration_) return;
  unlink(temporary_.c_str());
  *registration_ = nullptr;
}

bool OutputFile::is_standard_output() const { return descriptor_ == STDOUT_FILENO; }

bool OutputFile::is_terminal() const { return isatty(descriptor_) != 0; }

void OutputFile::CheckFreeSpace(double bytes) const {
  std::error_code error;
  const fs::space_info space = fs::space(temporary_, error);
  // Some network file systems report a capacity of 0.
  if (error || space.capacity == 0 || bytes <= static_cast<double>(space.free)) return;
  throw CommandError(absl::ResourceExhaustedError(absl::StrFormat(
      "cannot write %s: it needs at least %.0f bytes, and its file system has %d free", name_, bytes, space.free)));
}

void OutputFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    CheckSystemCall(count >= 0);
    bytes.remove_prefix(count);
  }
}

void OutputFile::CommitAll(std::initializer_list<std::optional<OutputFile>*> files) {
  std::vector<const OutputFile*> pending;
  for (const std::optional<OutputFile>* file : files) {
    if (*file && !(*file)->temporary_.empty()) pending.push_back(&**file);
  }
  // fsync reports deferred errors, such as a full disk.
  for (const OutputFile* file : pending) file->CheckSystemCall(fsync(file->descriptor_) == 0);

  is_committing = true;
  std::list<Backup> backups;
  try {
    for (const OutputFile* file : pending) {
      if (file != pending.back()) backups.emplace_back(file->target_, file->temporary_.string() + ".old");
      file->CheckSystemCall(std::rename(file->temporary_.c_str(), file->target_.c_str()) == 0);
    }
  } catch (const CommandError&) {
    for (const Backup& backup : backups) backup.Restore();
    throw;
  }
}

void OutputFile::CheckSystemCall(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = DescribeErrno();
  throw CommandError(absl::UnavailableError(absl::StrCat("cannot write ", name_, ": ", cause)));
}

}  // namespace variate::command
